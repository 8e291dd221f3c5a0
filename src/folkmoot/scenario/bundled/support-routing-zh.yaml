description: 工单先分类，交给对应的客服答复，审核通过后发出。
based_on: support-routing-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 一位顾客来信：“我三月份的会员费被扣了两次，每次 30 元。请退还多扣的那一笔。”

agents:
  - name: 分单员
    role: 你给工单分类。扣费和退款属于账务，故障和登录属于技术。
    temperature: 0
    max_words: 90
  - name: 账务客服
    role: 你答复账务工单。你有权退还重复扣款，退款五个工作日到账。
    temperature: 0.4
    max_words: 150
  - name: 技术客服
    role: 你答复技术工单，给出顾客自己就能照做的步骤。
    temperature: 0.4
    max_words: 150
  - name: 审核员
    role: 你检查答复是否礼貌、是否回答了顾客的问题、有没有做不到的承诺。
    temperature: 0.1
    max_words: 90

protocol:
  type: workflow
  steps:
    - name: 分类
      seat: 分单员
      ask: 这张工单属于账务问题还是技术问题？请用一句话回答。
      next: {账务: 账务答复, 技术: 技术答复}
    - name: 账务答复
      seat: 账务客服
      ask: 请写出给顾客的答复。如有审核意见，请照着修改。
      next: 审核
      max_visits: 2
    - name: 技术答复
      seat: 技术客服
      ask: 请写出给顾客的答复。如有审核意见，请照着修改。
      next: 审核
      max_visits: 2
    - name: 审核
      seat: 审核员
      ask: 最新的答复可以发出吗？请表示通过，或说明该由哪位客服修改什么。
      next: {通过: 通知, 退回账务: 账务答复, 退回技术: 技术答复}
      # 改过之后仍未通过的答复转交人工，循环到此结束。
      otherwise: 转人工
    - name: 通知
      run: support_desk.py:notify_zh
      idempotent: true
      next: end
    - name: 转人工
      run: support_desk.py:escalate_zh
      idempotent: true
  result: [账务答复, 技术答复]
