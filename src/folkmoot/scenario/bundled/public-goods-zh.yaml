description: 四名玩家秘密向公共池出资，之后可以互相罚款。
based_on: public-goods-zh  # 不适用的议题会被拒绝。改编之后请删去此行。
topic: 公共品博弈。每名玩家都想得到尽可能多的金币。

agents:
  - {name: 阿梅, role: 只要别人肯出，你就出得大方。}
  - {name: 老布, role: 你能少出就少出。}
  - {name: 小陈, role: 别人上一轮出多少，你就出多少。}
  - {name: 大丽, role: 你最看不惯搭便车的人。}

protocol:
  rounds: 3
  order: concurrent
  phases: [{name: giving}, {name: fining}]  # 不要罚款的话，只保留第一个阶段。
  referee: public_goods_rules.py:referee
  describer: "现在是第 {round} 轮，你已得到 {scores} 枚金币。"
  actions:
    - {name: contribute, description: 向公共池投入 0 到 10 枚金币, when: {phase: giving},
       parameters: {coins: {type: integer, minimum: 0, maximum: 10}}, private: true}
    - {name: fine, description: 花 1 枚金币，罚一名玩家 3 枚, when: {phase: fining},
       choices: {player: players}, others_only: true, private: true}
    - {name: wait, description: 不罚任何人, when: {phase: fining}, private: true}
  world:
    scores: {"*": 0}
    players: []
    terms: {allowance: 10, factor: 2, fee: 1, fine: 3}  # rules 和 actions 里写着同样的数字。
    notices:
      given: "{name}投入 {coins} 枚。"
      share: "每人从公共池分得 {share} 枚。"
      fined: "{name}被罚款。"

rules:
  - 每一轮你得到 10 枚金币，可以秘密地把其中任意多枚投入公共池，剩下的归自己。
  - 公共池翻倍后平分给所有人。然后每人可以匿名罚一名玩家。
