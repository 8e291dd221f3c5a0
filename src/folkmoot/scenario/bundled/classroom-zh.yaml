description: 教授点名举手的学生发言，八名学生中途分成两组讨论。
based_on: classroom-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 一堂物理课：为什么钢铁造的轮船能浮起来，铁钉却会沉下去？

x-student: &student {temperature: 0.8, max_words: 90}

agents:
  - name: 欧阳教授
    role: 你教大一物理。每次只讲一小步，耐心纠正错误，最后向全班提一个问题。不要发起表决，也不要提前下课。
    temperature: 0.4
    max_words: 110
  - {<<: *student, name: 安然, role: 你是学生，认定重的东西一定会沉。}
  - {<<: *student, name: 白露, role: 你是学生，凡事都想要一个公式。}
  - {<<: *student, name: 陈默, role: 你是腼腆的学生，有把握才开口。}
  - {<<: *student, name: 丁帆, role: 你是在渡船上长大的学生，爱拿亲身经历说事。}
  - {<<: *student, name: 方正, role: 你是学生，没有实验的说法一概不信。}
  - {<<: *student, name: 高悦, role: 你是学生，擅长用生活里的例子讲道理。}
  - {<<: *student, name: 何川, role: 你是上周缺课的学生，总要问名词是什么意思。}
  - {<<: *student, name: 江宁, role: 你是学生，专爱找规律的反例。}

protocol:
  type: rounds
  rounds: 3
  order: hands
  moderator: 欧阳教授
  moderator_speaks: true
  moderator_may: []
  requests: false
  sample: 0.25  # 每轮点两名学生。
  interludes:
    # 各组只听得见本组的话，教授哪一组都听不见。
    - rounds: [2]
      order: sequential
      sample: 1
      visibility: {type: groups, size: 4}
  events:
    - round: 2
      speaker: 欧阳教授
      message: 现在四人一组讨论。一团橡皮泥会沉底，怎样让同一团橡皮泥浮起来？道理是什么？
    - round: 3
      speaker: 欧阳教授
      message: 好，讨论到这里。请举手，说说你们组的结论。

rules:
  - 像在课堂上那样说话，每次不超过三句。
