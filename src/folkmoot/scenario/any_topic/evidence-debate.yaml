en:
  - when: yes-or-no
    without_documents: &advice >-
      The bundled documents are about another subject, so the sides argue without any. To bring your
      own, add --set documents=FOLDER for both sides, or --set agents.0.documents=FOLDER and
      --set agents.1.documents=FOLDER for each. In the web page, upload them.
    changes:
      <<: &unread
        agents.0.documents: null
        agents.1.documents: null
        agents.1.tools: [{use: web_search, optional: true}]
      rules: &rules [Quote only what you have found in a source. Invent no study or figure.]
      agents.0.stance: The answer to "${topic}" is yes.
      agents.1.stance: The answer to "${topic}" is no.
  - without_documents: *advice
    changes:
      <<: *unread
      rules: *rules
      agents.0.stance: For the motion, or its first option.
      agents.1.stance: Against the motion, or for its second option.
zh:
  - when: yes-or-no
    without_documents: *advice
    changes:
      <<: *unread
      rules: &rules_zh [只引用你在资料中查到的内容，不要编造研究或数据。]
      agents.0.stance: 对“${topic}”，答案是肯定的。
      agents.1.stance: 对“${topic}”，答案是否定的。
  - without_documents: *advice
    changes:
      <<: *unread
      rules: *rules_zh
      agents.0.stance: 支持辩题，或取其中的前者。
      agents.1.stance: 反对辩题，或取其中的后者。
