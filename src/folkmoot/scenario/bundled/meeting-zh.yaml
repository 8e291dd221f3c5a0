description: 项目经理、开发和测试一起规划待办应用的 1.0 版。
based_on: meeting-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 规划一款待办事项应用的 1.0 版，三个人要在八周内上线。

agents:
  - name: 项目经理
    role: 你是项目经理，对上线日期负责。你宁可砍功能也不延期，每项决定都要落实到人。
    temperature: 0.3
    max_words: 100
  - name: 开发工程师
    role: 你负责开发。你倾向于用熟悉的技术，按人天估算工作量，遇到看似简单、实则难做的功能会直说。
    temperature: 0.6
    max_words: 100
  - name: 测试工程师
    role: 你负责测试。你总要追问每个功能会怎样出错、会不会丢用户数据，并坚持留足测试时间。
    temperature: 0.6
    max_words: 100

protocol:
  type: meeting
  chair: 项目经理
  rounds: 1
  agenda:
    - 功能范围：哪些进 1.0，哪些以后再做
    - 技术选型：平台、语言和存储方案
    - 工作量与风险：谁做什么、需要多少人天，什么会导致延期
  output: [功能范围, 技术选型, 工作量, 风险, 负责人, 不同意见]

rules:
  - 最后的会议文件不超过 300 字。
