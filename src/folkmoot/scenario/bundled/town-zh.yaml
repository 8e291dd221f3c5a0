description: 四位邻居在小镇里走动、交谈、交换物品，并记得发生过的事。
based_on: town-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 今天是柳渡镇丰收集会的早晨，每个人都还缺点东西。

x-neighbour: &neighbour
  temperature: 0.8
  # 较早的事会并入一份摘要，摘要只依据本人的所见所闻。
  memory: {type: summary, messages: 10}

agents:
  - <<: *neighbour
    name: 马婶
    role: 你开烧饼铺。你要用苹果做集会上的点心，愿意拿烧饼去换。
  - <<: *neighbour
    name: 老欧
    role: 你照看果园。你的板车掉了一个轮子，得有钉子才能修。
  - <<: *neighbour
    name: 孙铁匠
    role: 你是铁匠，还没吃早饭，最爱传消息。
  - <<: *neighbour
    name: 田掌柜
    role: 你操办集会，想买些烧饼和苹果当奖品，可以付铜钱。
  # - {name: 玩家, human: true}  # 想亲自参加，就删掉行首的“#”。

protocol:
  type: rounds
  rounds: 5
  order: random
  visibility: rooms
  actions: [speak, whisper, move, give, wait]
  world:
    clock: {start: "08:00", minutes: 30}
    places:
      广场: 水井周围正在搭摊子。
      烧饼铺: 炉子已经烧热了。
      果园: 一辆缺了轮子的板车歪在树下。
    at: {马婶: 烧饼铺, 老欧: 果园, "*": 广场}
    items:
      马婶: {烧饼: 4}
      老欧: {苹果: 8}
      孙铁匠: {钉子: 6}
      "*": {铜钱: 5}

rules:
  - 只有同在一处的人才听得见你、接得到你的东西，要找谁就走过去。
  - 光说不算数。交换时先谈妥条件，再各自把东西交给对方。
  - 每次只说一两句话。
