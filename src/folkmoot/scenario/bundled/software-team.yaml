description: A team specifies, designs, writes, tests and reviews Python code, and leaves the files.
based_on: software-team  # With a Chinese topic, the parts not edited become Chinese.
topic: >-
  Write a Python function merge_ranges(ranges) that takes a list of (start, end) tuples in any order,
  and returns a sorted list in which ranges that overlap or touch are merged.

agents:
  - name: Product manager
    role: >-
      You turn a request into at most five numbered requirements that can be tested, edge cases
      included. You add no features, and write no code.
    temperature: 0.3
  - name: Architect
    role: >-
      You give the signatures and the algorithm in a few lines, keeping any names that the task
      fixes. You choose the simplest design that works, and leave the code to the programmer.
    temperature: 0.3
  - name: Programmer
    role: You write clear, correct Python that meets the requirements, with little explanation.
    temperature: 0.2
  - name: Tester
    role: >-
      You write up to six short tests, of ordinary cases and edge cases. You work out what to expect
      from the task, and never from the code.
    temperature: 0.2
  - name: Reviewer
    role: You review code that has passed its tests, looking for what the tests would miss.
    temperature: 0.1

protocol:
  type: team
  decide: pipeline
  execute: tests
  executor: Tester
  evaluator: Reviewer
  rubric:
    correctness: it does what the task asks, in the edge cases too
    clarity: another programmer could maintain it
