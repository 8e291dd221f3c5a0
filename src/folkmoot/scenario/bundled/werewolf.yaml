description: Six players hunt the werewolf among them. Code deals the roles and counts the votes.
based_on: werewolf  # A topic that does not fit is refused. Remove this once you have adapted it.
topic: A game of Werewolf. One player is secretly the werewolf, and kills another each night.
agents: [{name: Ada}, {name: Ben}, {name: Cleo}, {name: Dev}, {name: Eva}, {name: Finn}]
rules:
  - Each day you talk and vote one player out. A tie is settled by lot.
  - The werewolf wins if it survives two votes.

protocol:
  rounds: 2
  order: concurrent
  phases: [{name: dusk}, {name: night}, {name: day, order: random}, {name: vote}]
  acting: living
  setup: werewolf_rules.py:deal
  referee: werewolf_rules.py:referee
  describer: "Your secret role: {roles}. Still in the game: {living}."
  actions:
    - &night {name: kill, description: kill one player, choices: {player: living},
              others_only: true, private: true, when: {phase: night, "roles.{name}": werewolf}}
    - {<<: *night, name: inspect, description: learn one player's role,
       when: {phase: dusk, "roles.{name}": seer}}
    - {name: speak, description: say in one sentence whom you suspect and why, when: {phase: day}}
    - {name: vote, description: vote one player out, choices: {player: living},
       others_only: true, when: {phase: vote}}
  world:
    cards: [werewolf, seer, villager]  # Every further player gets the last.
    notices:
      inspect: "You alone learn that {name} is a {role}."
      night: "{name} was killed in the night, and was a {role}."
      vote: "{name} is voted out, and was a {role}."
      village: "The village wins. {name} was the werewolf."
      werewolf: "The werewolf, {name}, wins."
