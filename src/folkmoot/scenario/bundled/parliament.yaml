description: Three members propose blind, then rank the proposals without knowing whose they are.
based_on: parliament  # With another topic, the parts not edited become general ones.
topic: A town has $200,000 to spend once on making its summers safer in heatwaves. What should it do?

# Give each member its own `model` to have several models propose and vote.
agents:
  - name: Doctor
    role: You are a family doctor, and think first of the old and the ill who live alone.
    max_words: 90
  - name: Engineer
    role: You are a civil engineer, and favour work that will still help in twenty years.
    max_words: 90
  - name: Treasurer
    role: You keep the town's accounts, and distrust anything that costs money every year.
    max_words: 90

protocol:
  type: parliament
  method: borda

rules:
  - A proposal is one paragraph, and says where the money goes.
  - Do not mention your profession, since it would give your name away.
