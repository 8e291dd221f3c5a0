description: 天马行空的点子王和冷静的评论家一起想办法。
based_on: brainstorm-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 公共图书馆怎样才能吸引更多中学生？

agents:
  - name: 点子王
    role: 你专出大胆的主意。每次提一个新点子，或者改造上一个点子，让它经得起批评。
    temperature: 1.0
    max_words: 120
  - name: 评论家
    role: 你用预算、人手和学生的真实习惯来检验点子。指出最新点子的最大漏洞，再给出最省钱的验证办法。
    temperature: 0.2
    max_words: 120

protocol:
  type: rounds
  rounds: 3

rules:
  - 每次发言只说一段，不用列表和标题。
