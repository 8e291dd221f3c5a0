description: 钱和货都有限的买卖双方，通过密封报价成交。
based_on: market-zh  # 不适用的议题会被拒绝。改编之后请删去此行。
topic: 早市上按袋买卖面粉，每个人都想赚得最多。

x-seller: &seller
  role: 你是磨坊主。卖价高出一袋面粉对你的价值多少，你就赚多少。
  temperature: 0.7
x-buyer: &buyer
  role: 你是面点师傅。买价低于一袋面粉对你的价值多少，你就赚多少。
  temperature: 0.7

agents:
  # 一袋面粉对某人值多少（worth），只有本人知道。
  - {<<: *seller, name: 老石, traits: {side: seller, worth: 4}}
  - {<<: *seller, name: 麦姐, traits: {side: seller, worth: 7}}
  - {<<: *buyer, name: 包师傅, traits: {side: buyer, worth: 15}}
  - {<<: *buyer, name: 唐师傅, traits: {side: buyer, worth: 12}}
  - {<<: *buyer, name: 苏师傅, traits: {side: buyer, worth: 9}}

protocol:
  type: rounds
  rounds: 4
  order: concurrent
  referee: market_rules.py:referee
  describer: "现在是第 {round} 轮。一袋面粉对你值 {worth} 枚铜钱。\n{world}"
  actions:
    - name: offer
      description: 卖出一袋，price 是你肯接受的最低价
      where: {side: seller}
      parameters: &price {price: {type: integer, minimum: 1, maximum: 20}}
      private: true
    - name: bid
      description: 买进一袋，price 是你肯出的最高价
      where: {side: buyer}
      parameters: *price
      private: true
  world:
    money: 铜钱
    good: 面粉
    items:
      老石: {面粉: 3, 铜钱: 0}
      麦姐: {面粉: 3, 铜钱: 0}
      "*": {面粉: 0, 铜钱: 25}
    scores: {"*": 0}
    notices:
      sale: "{seller}以 {price} 枚铜钱卖给{buyer}一袋面粉。"
      no_sale: 买价都低于卖价，本轮没有成交。
      refused: "你的报价无效：{item}不够。"
      sold_out: 面粉卖完了。

rules:
  - 报价互相保密。最高的买价与最低的卖价依次配对，按两者的中间价成交。
  - 你的得分就是累计利润。
