description: 双方各凭自己的资料辩论，引文经过核对，最后由评委裁决。
based_on: evidence-debate-zh  # 换了议题，未改动过的部分会换成通用的写法。
topic: 医学院是否应该扩大招生？

agents:
  # 资料均为虚构，可以换成你自己的。
  - name: 宁岚
    role: {generate: true}
    stance: 医学院应该扩大招生。
    documents: evidence/zh/for
    tools:
      - {use: web_search, optional: true}  # 配置了 Tavily 或 SearXNG 才会启用。
    temperature: 0.5
  - name: 柯明
    role: {generate: true}
    stance: 医学院不应该扩大招生。
    documents: evidence/zh/against
    temperature: 0.5
  - name: 评委
    role: 你只看各项主张有没有充分的依据，不掺入自己的立场。
    temperature: 0.1

evidence: required

protocol:
  type: debate
  judge: 评委
  rounds: 2
  max_words: 120  # 中文按字数计。
