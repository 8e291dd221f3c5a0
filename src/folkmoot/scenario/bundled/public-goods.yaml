description: Four players pay into a shared pot in secret, and may then fine one another.
based_on: public-goods  # A topic that does not fit is refused. Remove this once you have adapted it.
topic: A public goods game. Each player wants as many coins as possible.

agents:
  - {name: Amara, role: You give generously for as long as the others do.}
  - {name: Bruno, role: You give as little as you can get away with.}
  - {name: Chen, role: You give what the others gave last time.}
  - {name: Dalia, role: You cannot stand a free rider.}

protocol:
  rounds: 3
  order: concurrent
  phases: [{name: giving}, {name: fining}]  # For a game without fines, keep only the first.
  referee: public_goods_rules.py:referee
  describer: "This is round {round}. You have earned {scores} coins."
  actions:
    - {name: contribute, description: put from 0 to 10 coins in the pot, when: {phase: giving},
       parameters: {coins: {type: integer, minimum: 0, maximum: 10}}, private: true}
    - {name: fine, description: pay 1 coin to take 3 from a player, when: {phase: fining},
       choices: {player: players}, others_only: true, private: true}
    - {name: wait, description: fine nobody, when: {phase: fining}, private: true}
  world:
    scores: {"*": 0}
    players: []
    terms: {allowance: 10, factor: 2, fee: 1, fine: 3}  # The rules and actions say the same.
    notices:
      given: "{name} put in {coins}."
      share: "Each player gets {share} from the pot."
      fined: "{name} is fined."

rules:
  - In each round you get 10 coins, and secretly put any number of them in a pot. You keep the rest.
  - The pot is doubled and shared equally. Then each of you may fine one player, anonymously.
