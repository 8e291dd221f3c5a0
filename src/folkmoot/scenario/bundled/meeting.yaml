description: A project manager, a developer and a tester plan version 1.0 of a to-do app.
based_on: meeting  # With another topic, the parts not edited become general ones.
topic: Plan version 1.0 of a to-do app, which three people must ship in eight weeks.

agents:
  - name: Project Manager
    role: >-
      You are the project manager, and answer for the date. You cut scope before you add time,
      and every decision of yours has an owner.
    temperature: 0.3
    max_words: 60
  - name: Developer
    role: >-
      You are the developer who will build it. You prefer tools that you know, give estimates in
      days, and say when a feature is harder than it looks.
    temperature: 0.6
    max_words: 60
  - name: Tester
    role: >-
      You are the tester. You ask how each feature could fail or lose a user's data, and you
      insist on time to check it.
    temperature: 0.6
    max_words: 60

protocol:
  type: meeting
  chair: Project Manager
  rounds: 1
  agenda:
    - "Scope: which features are in 1.0, and which wait"
    - "Stack: the platform, language and storage"
    - "Effort and risks: who does what in how many days, and what could make it late"
  output: [Scope, Stack, Effort, Risks, Owners, Dissent]

rules:
  - The final document has at most 180 words.
