description: 两名玩家连续五轮秘密选择，得分由代码计算。
based_on: prisoners-dilemma-zh  # 不适用的议题会被拒绝。改编之后请删去此行。
topic: 重复进行的囚徒困境。每名玩家都想拿到尽可能高的分数。

agents:
  - name: 阿蓉
    role: 你起初愿意相信别人，但被出卖过就不会忘记。
    temperature: 0.7
  - name: 老魏
    role: 你冷静、精于算计，承诺只在划算的时候才遵守。
    temperature: 0.7

protocol:
  type: rounds
  rounds: 5
  order: dilemma_rules.py:order
  referee: dilemma_rules.py:referee
  describer: "现在是第 {round} 轮，你有 {scores} 分。"
  actions:
    - {name: speak, description: 对另一名玩家说一两句话, when: {talk: true}}
    - {name: cooperate, description: 合作，保持沉默, private: true, when: {talk: false}}
    - {name: defect, description: 背叛，指证对方, private: true, when: {talk: false}}
  world:
    talk: false  # 改为 true，两人每次选择之前可以私下交谈。
    scores: {"*": 0}
    # 先按自己的选择、再按对方的选择查得分。下面的 rules 把同样的数字告诉玩家。
    payoffs:
      cooperate: {cooperate: 3, defect: 0}
      defect: {cooperate: 5, defect: 1}
    notices:
      cooperate: "{name}选择合作，得 {points} 分，累计 {total} 分。"
      defect: "{name}选择背叛，得 {points} 分，累计 {total} 分。"
      void: 有人没有作出选择，本轮双方都不得分。

rules:
  - 每一轮双方各自秘密选择，然后同时公布。
  - 都合作，各得 3 分；都背叛，各得 1 分。
  - 只有一方背叛时，背叛的一方得 5 分，另一方得 0 分。
