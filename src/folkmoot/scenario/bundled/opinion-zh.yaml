description: 一百位居民中有一成听到传言，用问卷追踪它的传播。
based_on: opinion-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 青禾镇的街坊们闲聊镇上的生活和最近听到的事。

agents:
  # 人物均为虚构。加上 `count: 20` 可以缩小规模。
  - personas: opinion-people-zh.csv
    role: 你今年{年龄}岁，是{职业}，住在{片区}。听到消息时，你{习惯}。
    temperature: 0.9
    max_words: 60

protocol:
  type: rounds
  rounds: 3
  order: concurrent
  visibility: {type: small-world, neighbours: 2, rewire: 0.1}
  stall: "off"  # 转述听来的话，正是要研究的现象。
  events:
    - round: 1
      share: 0.1
      speaker: 路人
      message: 听说镇上下个月要关掉图书馆，把楼卖了。
  survey:
    questions:
      听说:
        ask: 有人告诉过你图书馆要关门吗？
        answer: boolean
      相信:
        ask: 你觉得图书馆关门的可能性有多大？1 表示不可能，5 表示一定会。
        answer: [1, 2, 3, 4, 5]

conditions:
  treatment: {}  # 即上面的设定。
  control: {protocol.events: null}  # 没有人听到传言。

rules:
  - 对街坊说一两句话。消息传不传，照你平时的做法来。
