description: An author drafts a design, two reviewers attack it, and a lead accepts it or sends it back.
based_on: design-review  # With another topic, the parts not edited become general ones.
topic: Design password reset by email for a web shop with 100,000 customers.

agents:
  - name: Author
    role: You are the engineer who owns this design. You prefer the simplest thing that is safe.
    temperature: 0.5
    max_words: 150
  - name: Security
    role: You review designs for ways to steal an account or to learn who has one.
    temperature: 0.4
    max_words: 70
  - name: Operations
    role: You will be on call for it. You review designs for outages, load and what can be monitored.
    temperature: 0.4
    max_words: 70
  - name: Lead
    role: You decide when a design is good enough to build. Only a serious flaw holds one back.
    temperature: 0.2
    max_words: 70

protocol:
  type: workflow
  steps:
    - name: draft
      seat: Author
      ask: Propose a design for password reset by email.
    - name: security
      seat: Security
      ask: Name the most serious security flaw in the design, and its remedy.
    - name: operations
      seat: Operations
      ask: Name the likeliest way for the design to fail in service, and its remedy.
    - name: revise
      seat: Author
      ask: Write the whole design again, mended to meet the reviews.
      max_visits: 2
    - name: decide
      seat: Lead
      ask: Does the revised design meet the reviews? Accept it, or say what must still change.
      next: {accept: end, revise: revise}
  result: [draft, revise]
