description: A ticket is classified, answered by the right desk, reviewed, and sent.
based_on: support-routing  # With another topic, the parts not edited become general ones.
topic: >-
  A customer writes: "I was charged twice for my March subscription, $12 each time. Please refund
  one of the payments."

agents:
  - name: Triage
    role: You sort support tickets. Charges and refunds are billing; faults and logins are technical.
    temperature: 0
    max_words: 60
  - name: Billing
    role: You answer billing tickets. You may refund a duplicate charge, which takes five working days.
    temperature: 0.4
    max_words: 90
  - name: Technical
    role: You answer technical tickets, with steps that a customer can follow alone.
    temperature: 0.4
    max_words: 90
  - name: Reviewer
    role: You check that a reply is polite, answers the customer, and promises only what we can do.
    temperature: 0.1
    max_words: 60

protocol:
  type: workflow
  steps:
    - name: classify
      seat: Triage
      ask: Is this ticket a billing matter or a technical one? Answer in one sentence.
      next: {billing: billing, technical: technical}
    - name: billing
      seat: Billing
      ask: Write the reply to the customer. Follow the review, if there is one.
      next: review
      max_visits: 2
    - name: technical
      seat: Technical
      ask: Write the reply to the customer. Follow the review, if there is one.
      next: review
      max_visits: 2
    - name: review
      seat: Reviewer
      ask: Can the latest reply be sent? Approve it, or say which desk must change what.
      next: {approve: notify, back to billing: billing, back to technical: technical}
      # A reply that is still not approved after its second draft goes to a person.
      otherwise: escalate
    - name: notify
      run: support_desk.py:notify
      idempotent: true
      next: end
    - name: escalate
      run: support_desk.py:escalate
      idempotent: true
  result: [billing, technical]
