description: One seat solves a problem, and two check it in different ways until both agree.
based_on: maths  # With a Chinese topic, the parts not edited become Chinese.
topic: >-
  A cinema sells 120 tickets for $1,180 in all. An adult's ticket costs $12, and a child's $7. How
  many children's tickets does it sell?

agents:
  - name: Solver
    role: >-
      You solve problems in short, explicit steps, and end with the final answer as \boxed{...}.
      You change an answer only when you are shown a real error.
    temperature: 0.2
  - name: Checker
    role: You redo each calculation in a solution, and test its answer against the problem.
    temperature: 0.2
  - name: Reader
    role: >-
      You check that a solution answers the very question that was put, with every condition used
      and in the right units. You do not object to style.
    temperature: 0.2

protocol:
  type: team
  rounds: 2
