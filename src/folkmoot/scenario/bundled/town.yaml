description: Four neighbours move about a small town, talk, trade what they have, and remember.
based_on: town  # With another topic, the parts not edited become general ones.
topic: It is the morning of the harvest fair in Alder Ford, and everyone still needs something.

x-neighbour: &neighbour
  temperature: 0.8
  # Older events are folded into a summary, made from what this seat saw and heard.
  memory: {type: summary, messages: 10}

agents:
  - <<: *neighbour
    name: Marta
    role: You are the baker. You need apples for the fair's pies, and will give bread for them.
  - <<: *neighbour
    name: Owen
    role: You keep the orchard. Your cart has lost a wheel, and you need nails to mend it.
  - <<: *neighbour
    name: Sunil
    role: You are the smith. You have had no breakfast, and you love to pass on news.
  - <<: *neighbour
    name: Tilda
    role: You run the fair. You want bread and apples for the prize table, and can pay in coins.
  # - {name: You, human: true}  # To join in, remove the first "#".

protocol:
  type: rounds
  rounds: 5
  order: random
  visibility: rooms
  actions: [speak, whisper, move, give, wait]
  world:
    clock: {start: "08:00", minutes: 30}
    places:
      square: Stalls are going up around the well.
      bakery: The oven is already hot.
      orchard: A cart leans on three wheels.
    at: {Marta: bakery, Owen: orchard, "*": square}
    items:
      Marta: {bread: 4}
      Owen: {apple: 8}
      Sunil: {nail: 6}
      "*": {coin: 5}

rules:
  - Only those in the same place can hear you or be given things, so go and find whom you need.
  - Talk changes nothing by itself. To trade, agree terms, and then each must give.
  - Speak in one or two sentences.
