description: A rumour reaches a tenth of 100 townspeople, and a survey follows its spread.
based_on: opinion  # With another topic, the parts not edited become general ones.
topic: Neighbours in the town of Wrenfield chat about local life and what they have heard lately.

agents:
  # The people are fictional. Add `count: 20` for a smaller run.
  - personas: opinion-people.csv
    role: >-
      You are {age}, work as {job}, and live in {district}. When you hear news, you {habit}.
    temperature: 0.9
    max_words: 40

protocol:
  type: rounds
  rounds: 3
  order: concurrent
  visibility: {type: small-world, neighbours: 2, rewire: 0.1}
  stall: "off"  # Repeating what one has heard is the thing being studied.
  events:
    - round: 1
      share: 0.1
      speaker: A passer-by
      message: They say the council will close the library next month and sell the building.
  survey:
    questions:
      heard:
        ask: Has anyone told you that the library will close?
        answer: boolean
      belief:
        ask: How likely is it that the library will close, from 1 (not at all) to 5 (certain)?
        answer: [1, 2, 3, 4, 5]

conditions:
  treatment: {}  # As written above.
  control: {protocol.events: null}  # Nobody is told the rumour.

rules:
  - Say one or two sentences to your neighbours. Pass on news only if you would in real life.
