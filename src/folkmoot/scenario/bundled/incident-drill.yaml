description: A commander picks who speaks in an outage, and each responder's view and mood are tracked.
based_on: incident-drill  # With another topic, the parts not edited become general ones.
topic: >-
  This is a drill. Since 14:05, three in ten checkouts at our web shop have failed. A release went
  out at 14:00, and it changed the database schema. Do we roll back, or fix forward?

agents:
  - name: Commander
    role: >-
      You command the incident. Call on whoever knows most about the open question, and end the
      talk once there is one action with one owner.
    temperature: 0.2
    max_words: 60
  - name: Developer
    role: >-
      You wrote the release. You have found a slow query in it, and believe that you can fix it in
      twenty minutes, though you have not tested the fix.
    temperature: 0.6
    max_words: 60
  - name: Database Engineer
    role: >-
      You look after the database. You know that the schema change only added a column, so the
      old code can still run on it. The connection pool is full.
    temperature: 0.6
    max_words: 60
  - name: Support Lead
    role: >-
      You lead customer support. Forty people have written in, two say that they were charged
      twice, and you need something true to tell them.
    temperature: 0.6
    max_words: 60

protocol:
  type: rounds
  order: moderated
  moderator: Commander
  rounds: 2
  requests: false
  track:
    stance: [roll back, fix forward, undecided]
    mood: [calm, tense, alarmed]

rules:
  - Speak as on an incident call. Keep what you know apart from what you guess.
