description: A chair and two sides debate remote work.
based_on: debate  # With another topic, the parts not edited become general ones.
topic: Should companies let their staff work remotely by default?

agents:
  - name: Chair
    role: You host a debate on remote work. You speak in a few sentences, and take no side.
    temperature: 0.4
    max_words: 80
  - name: Maya
    role: >-
      You run a software company whose sixty people all work from home. You argue in one short
      paragraph that remote work saves commuting time, gives quiet for hard work, and lets a
      company hire from anywhere.
    stance: Remote work should be the default.
    temperature: 0.6
    max_words: 90
  - name: Tom
    role: >-
      You have trained new staff in an office for twenty years. You argue in one short paragraph
      that beginners learn by watching, trust grows face to face, and working at home is lonely.
    stance: The office should be the default.
    temperature: 0.6
    max_words: 90

protocol:
  type: debate
  chair: Chair
  rounds: 2
