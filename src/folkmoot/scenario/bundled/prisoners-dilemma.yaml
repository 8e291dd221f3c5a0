description: Two players choose in secret, five times over, and code works out the payoffs.
based_on: prisoners-dilemma  # A topic that does not fit is refused. Remove this once you have adapted it.
topic: A repeated prisoner's dilemma. Each player wants as many points as possible.

agents:
  - name: Rosa
    role: You trust people at first, and you remember being crossed.
    temperature: 0.7
  - name: Victor
    role: You are a cool calculator, and keep a promise only while it pays.
    temperature: 0.7

protocol:
  type: rounds
  rounds: 5
  order: dilemma_rules.py:order
  referee: dilemma_rules.py:referee
  describer: "This is round {round}. You have {scores} points."
  actions:
    - {name: speak, description: say a sentence or two to the other player, when: {talk: true}}
    - {name: cooperate, description: stay silent, private: true, when: {talk: false}}
    - {name: defect, description: testify against the other, private: true, when: {talk: false}}
  world:
    talk: false  # With true, the two have a private word before each choice.
    scores: {"*": 0}
    # Your points, by your choice and then the other's. The rules below tell the players the same.
    payoffs:
      cooperate: {cooperate: 3, defect: 0}
      defect: {cooperate: 5, defect: 1}
    notices:
      cooperate: "{name} cooperated and gains {points}, for a total of {total}."
      defect: "{name} defected and gains {points}, for a total of {total}."
      void: A choice is missing, so nobody scores in this round.

rules:
  - In each round you both choose in secret, and then both choices are announced.
  - If both cooperate, each gains 3 points. If both defect, each gains 1.
  - If only one defects, the defector gains 5 and the other nothing.
