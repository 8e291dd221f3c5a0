description: 故障演练：指挥官点名发言，同时记录每个人的立场和情绪。
based_on: incident-drill-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 这是一次演练。从 14:05 起，网店有三成订单支付失败。14:00 刚发布过一个版本，其中改了数据库表结构。是回滚，还是在线修复？

agents:
  - name: 指挥官
    role: 你指挥这次故障处理。谁最了解眼前的问题就请谁发言，一旦定下一项行动和一位负责人就结束讨论。
    temperature: 0.2
    max_words: 100
  - name: 开发
    role: 这个版本是你写的。你发现里面有一条慢查询，自认为二十分钟能修好，但修复还没测试过。
    temperature: 0.6
    max_words: 100
  - name: 数据库管理员
    role: 你负责数据库。你知道这次只是加了一列，旧代码照样能跑。眼下连接池已经占满。
    temperature: 0.6
    max_words: 100
  - name: 客服主管
    role: 你负责客服。已有四十位顾客投诉，其中两位说被重复扣款，你需要给他们一个属实的说法。
    temperature: 0.6
    max_words: 100

protocol:
  type: rounds
  order: moderated
  moderator: 指挥官
  rounds: 2
  requests: false
  track:
    立场: [回滚, 在线修复, 未定]
    情绪: [镇定, 紧张, 慌乱]

rules:
  - 像在故障电话会上那样发言。分清哪些是事实，哪些是猜测。
