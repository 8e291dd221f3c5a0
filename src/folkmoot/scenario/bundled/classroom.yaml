description: A professor calls on raised hands, and eight students spend a spell in two groups.
based_on: classroom  # With another topic, the parts not edited become general ones.
topic: A physics lesson on why a steel ship floats while a steel nail sinks.

x-student: &student {temperature: 0.8, max_words: 60}

agents:
  - name: Professor Okafor
    role: >-
      You teach first-year physics. Explain one small step at a time, correct mistakes kindly, and
      end with a question for the class. Hold no votes, and do not end the lesson early.
    temperature: 0.4
    max_words: 70
  - {<<: *student, name: Amir, role: You are a student who believes that heavy things always sink.}
  - {<<: *student, name: Bea, role: You are a student who wants a formula for everything.}
  - {<<: *student, name: Chen, role: You are a shy student who speaks only when sure.}
  - {<<: *student, name: Dara, role: You are a student who grew up on a ferry and argues from it.}
  - {<<: *student, name: Eli, role: You are a student who doubts any claim without an experiment.}
  - {<<: *student, name: Farah, role: You are a student who explains things by everyday examples.}
  - {<<: *student, name: Gus, role: You are a student who missed last week and asks what words mean.}
  - {<<: *student, name: Hana, role: You are a student who looks for the case that breaks a rule.}

protocol:
  type: rounds
  rounds: 3
  order: hands
  moderator: Professor Okafor
  moderator_speaks: true
  moderator_may: []
  requests: false
  sample: 0.25  # Two students are called on in a round.
  interludes:
    # Each group hears only itself, and the professor hears neither.
    - rounds: [2]
      order: sequential
      sample: 1
      visibility: {type: groups, size: 4}
  events:
    - round: 2
      speaker: Professor Okafor
      message: >-
        Turn to your group of four. A ball of clay sinks. Work out how to make that same clay float,
        and why your way works.
    - round: 3
      speaker: Professor Okafor
      message: Back together, please. Raise your hand to tell us what your group decided.

rules:
  - Speak as you would in class, in at most three sentences.
