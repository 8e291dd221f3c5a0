description: Two sides argue from their own documents, with checked quotations, and a judge rules.
based_on: evidence-debate  # With another topic, the parts not edited become general ones.
topic: Should medical schools admit more students?

agents:
  # The documents are fictional. Put your own in their place.
  - name: Nadia
    role: {generate: true}
    stance: Medical schools should admit more students.
    documents: evidence/en/for
    tools:
      - {use: web_search, optional: true}  # Used if Tavily or SearXNG is set up.
    temperature: 0.5
  - name: Colm
    role: {generate: true}
    stance: Medical schools should not admit more students.
    documents: evidence/en/against
    temperature: 0.5
  - name: Judge
    role: You judge debates on how well each claim is supported, whatever you believe yourself.
    temperature: 0.1

evidence: required

protocol:
  type: debate
  judge: Judge
  rounds: 2
  max_words: 80
