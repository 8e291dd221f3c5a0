description: A hot idea-maker and a cool critic work on one problem.
topic: How can a public library get more teenagers through its doors?

agents:
  - name: Dreamer
    role: >-
      You think up bold ideas. Each turn, offer one new idea, or reshape your last one so that it
      survives the criticism.
    temperature: 1.0
    max_tokens: 140
  - name: Critic
    role: >-
      You test ideas against budgets, staff and real teenagers. Name the biggest flaw in the latest
      idea, and the cheapest way to find out whether it works.
    temperature: 0.2
    max_tokens: 140

protocol:
  type: rounds
  rounds: 3

rules:
  - Speak in one paragraph of at most 80 words, with no lists or headings.
