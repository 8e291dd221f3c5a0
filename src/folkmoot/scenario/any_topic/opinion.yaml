en:
  - changes:
      protocol.events.0.message: >-
        About what everyone is discussing: they say that it has already been settled in secret, and
        will be announced soon.
      protocol.survey.questions.heard.ask: Has anyone told you that the matter has been settled in secret?
      protocol.survey.questions.belief.ask: >-
        How likely is it that the matter has been settled in secret, from 1 (not at all) to 5 (certain)?
zh:
  - changes:
      protocol.events.0.message: 大家正在议论的这件事，听说已经私下定了，很快就会公布。
      protocol.survey.questions.听说.ask: 有人告诉过你这件事已经私下定了吗？
      protocol.survey.questions.相信.ask: 你觉得这件事已经私下定了的可能性有多大？1 表示不可能，5 表示一定是。
