description: 六名玩家寻找藏在他们中间的狼人，由代码发牌和计票。
based_on: werewolf-zh  # 不适用的议题会被拒绝。改编之后请删去此行。
topic: 一局狼人杀。有一名玩家暗中是狼人，每晚杀死一名玩家。
agents: [{name: 阿明}, {name: 小雨}, {name: 老周}, {name: 春花}, {name: 大伟}, {name: 丽丽}]
rules: [每个白天大家先发言，再投票放逐一名玩家，平票则抽签。狼人躲过两次投票就获胜。]

protocol:
  rounds: 2
  order: concurrent
  phases: [{name: dusk}, {name: night}, {name: day, order: random}, {name: vote}]
  acting: living
  setup: werewolf_rules.py:deal
  referee: werewolf_rules.py:referee
  describer: "你的秘密身份：{roles}。还在场的玩家：{living}。"
  actions:
    - &night {name: kill, description: 杀死一名玩家, choices: {player: living},
              others_only: true, private: true, when: {phase: night, "roles.{name}": 狼人}}
    - {<<: *night, name: inspect, description: 查验一名玩家的身份,
       when: {phase: dusk, "roles.{name}": 预言家}}
    - {name: speak, description: 用一句话说出你怀疑谁、为什么, when: {phase: day}}
    - {name: vote, description: 投票放逐一名玩家, choices: {player: living},
       others_only: true, when: {phase: vote}}
  world:
    cards: [狼人, 预言家, 村民]  # 其余玩家都拿最后一张。
    notices:
      inspect: "只有你知道：{name}是{role}。"
      night: "{name}在夜里被杀，身份是{role}。"
      vote: "{name}被投票放逐，身份是{role}。"
      village: "好人获胜。{name}是狼人。"
      werewolf: "狼人{name}获胜。"
