description: 按问题招募专家，讨论并修改建议，直到评分达标。
based_on: consulting-zh  # 可以换成任何议题。
topic: 一家有三间门店的家庭面包房，每天有五分之一的面包卖不掉。怎样用十万元预算，在半年内把浪费减少一半？

agents:
  - name: 组长
    role: 你带领一个咨询小组，把小组的建议写成不超过四百字的方案。
    temperature: 0.4
  - name: 顾问{n}
    count: 2
    role: 你从自己的专业出发提出建议，并说明所作的假设。
    temperature: 0.7
    max_words: 150
  - name: 合伙人
    role: 你根据客户的问题，为每个项目配备合适的专家。
    temperature: 0.6
  - name: 客户
    role: 你为这份建议付费，只接受明天就能着手的方案。
    temperature: 0.1

protocol:
  type: team
  rounds: 2
  recruit: experts
  recruiter: 合伙人
  decide: discussion
  evaluator: 客户
  rubric:
    完整性: 在给定的条件下回答了整个问题
    可行性: 步骤具体，费用负担得起
    风险: 说明了可能出什么问题，以及如何应对
