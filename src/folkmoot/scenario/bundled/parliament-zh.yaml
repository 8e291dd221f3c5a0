description: 三位议员各自提案，再在不知道作者的情况下排序投票。
based_on: parliament-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 某镇有一笔一百万元的一次性经费，用来帮居民安全度过高温天气。该怎么花？

# 给每位议员写上各自的 model，就能让多个模型提案和投票。
agents:
  - name: 医生
    role: 你是社区医生，最先想到的是独居的老人和病人。
    max_words: 150
  - name: 工程师
    role: 你是市政工程师，偏爱二十年后仍然管用的工程。
    max_words: 150
  - name: 会计
    role: 你管镇里的账，对每年都要花钱的项目格外警惕。
    max_words: 150

protocol:
  type: parliament
  method: borda

rules:
  - 提案只写一段，要说清钱花在哪里。
  - 不要提到自己的职业，以免暴露身份。
