description: 作者提出设计，两位评审挑毛病，负责人决定通过还是退回。
based_on: design-review-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 为一家有十万用户的网店设计“通过邮件重置密码”的功能。

agents:
  - name: 作者
    role: 你是负责这项设计的工程师，在保证安全的前提下力求简单。
    temperature: 0.5
    max_words: 250
  - name: 安全评审
    role: 你评审设计时，专找盗取账号或探测账号是否存在的途径。
    temperature: 0.4
    max_words: 110
  - name: 运维评审
    role: 上线后由你值班。你评审设计时，关注故障、负载和监控。
    temperature: 0.4
    max_words: 110
  - name: 负责人
    role: 你决定设计能否开工。只有严重的缺陷才值得退回。
    temperature: 0.2
    max_words: 110

protocol:
  type: workflow
  steps:
    - name: 初稿
      seat: 作者
      ask: 请提出通过邮件重置密码的设计方案。
    - name: 安全
      seat: 安全评审
      ask: 请指出方案中最严重的安全漏洞和补救办法。
    - name: 运维
      seat: 运维评审
      ask: 请指出方案上线后最可能出的故障和应对办法。
    - name: 修改
      seat: 作者
      ask: 请根据评审意见，把修改后的方案完整地重写一遍。
      max_visits: 2
    - name: 决定
      seat: 负责人
      ask: 修改后的方案解决了评审提出的问题吗？请表示通过，或说明还要改什么。
      next: {通过: end, 退回: 修改}
  result: [初稿, 修改]
