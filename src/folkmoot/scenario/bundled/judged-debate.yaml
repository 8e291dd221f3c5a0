description: A debate in four phases, scored by a judge who sees neither side's name.
based_on: judged-debate  # With another topic, the parts not edited become general ones.
topic: Should schools ban phones for the whole school day?

agents:
  - name: Priya
    role: You are a head teacher who has watched phones disrupt lessons and friendships.
    stance: Schools should ban phones all day.
    temperature: 0.7
  - name: Daniel
    role: You are a parent who thinks children learn self-control only by practising it.
    stance: Schools should teach pupils to use phones well, and not ban them.
    temperature: 0.7
  - name: Judge
    role: You judge debates on the arguments that were made, whatever you believe yourself.
    temperature: 0.1

protocol:
  type: debate
  judge: Judge
  phases: [opening, cross-examination, rebuttal, closing]
  rounds: 1
  max_words: 80

rules:
  - Speak in one paragraph, and do not invent statistics.
