description: Two players look for a way to make 24 from four numbers, and code checks the arithmetic.
based_on: 24-game  # A topic that does not fit is refused. Remove this once you have adapted it.
topic: Make 24 from 2, 3, 5 and 12. Use each number once, with + - * / and brackets.

agents:
  - name: Player
    role: >-
      You play the 24 game. You work briefly, never repeat a failed attempt, and end with one line
      of the form "Answer: expression".
    temperature: 0.7
  - name: Scout
    role: >-
      You look for promising routes to 24, such as a pair of its factors or a fraction, and suggest
      two that have not been tried.
    temperature: 0.9
    max_words: 60

protocol:
  type: team
  rounds: 4
  decide: discussion
  evaluate: twenty_four.py:check
