description: 立论、质询、驳论、结辩四个环节，评委匿名打分。
based_on: judged-debate-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 中小学是否应该全天禁止学生使用手机？

agents:
  - name: 林校长
    role: 你是中学校长，亲眼见过手机怎样扰乱课堂和同学关系。
    stance: 学校应该全天禁用手机。
    temperature: 0.7
  - name: 周先生
    role: 你是学生家长，认为自制力只能在使用中练出来。
    stance: 学校应该教学生用好手机，而不是一禁了之。
    temperature: 0.7
  - name: 评委
    role: 你只根据双方实际提出的论证打分，不掺入自己的立场。
    temperature: 0.1

protocol:
  type: debate
  judge: 评委
  phases: [opening, cross-examination, rebuttal, closing]
  rounds: 1
  max_words: 120

rules:
  - 每次发言只说一段，不要编造数据。
