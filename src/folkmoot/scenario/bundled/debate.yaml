description: A chair and two sides debate remote work.
topic: Should companies let their staff work remotely by default?

agents:
  - name: Chair
    role: You chair public debates. You are brief and even-handed, and give no opinion of your own.
    temperature: 0.4
    max_tokens: 200
  - name: Maya
    role: >-
      You run a software company whose sixty people all work from home. You argue from
      experience: time saved on commuting, quiet for hard work, and hiring from anywhere.
    stance: Remote work should be the default.
    temperature: 0.7
    max_tokens: 160
  - name: Tom
    role: >-
      You have trained new staff in an office for twenty years. You argue from experience:
      beginners learn by watching, trust grows face to face, and working alone is lonely.
    stance: The office should be the default.
    temperature: 0.7
    max_tokens: 160

protocol:
  type: debate
  chair: Chair
  rounds: 2

rules:
  - Speak in one paragraph of at most 90 words, with no lists or headings.
  - Give concrete examples, and do not invent statistics.
