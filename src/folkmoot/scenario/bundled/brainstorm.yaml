description: A hot idea-maker and a cool critic work on one problem.
based_on: brainstorm  # With another topic, the parts not edited become general ones.
topic: How can a public library get more teenagers through its doors?

agents:
  - name: Zoe
    role: >-
      You think up bold ideas for bringing teenagers to the library. In one short paragraph, offer
      a new idea, or reshape your last one so that it survives the criticism.
    temperature: 1.0
    max_words: 90
  - name: Victor
    role: >-
      You are a critic who knows the library's budget and its staff. In one short paragraph, name
      the biggest flaw in the latest idea, and the cheapest way to try it on real teenagers.
    temperature: 0.2
    max_words: 90

protocol:
  type: rounds
  rounds: 3
