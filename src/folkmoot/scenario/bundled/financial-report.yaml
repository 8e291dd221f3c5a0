description: Python extracts fictional accounts, an analyst reads them, and code checks the report's figures.
based_on: financial-report  # A topic that does not fit is refused. Remove this once you have adapted it.
topic: Write a short report for the board on the half-year of Larkspur Cycles, a fictional company.

agents:
  - name: Extractor
    python: accounts.py:extract
  - name: Analyst
    role: >-
      You find the three things that matter most in a set of accounts, and one risk, in at most 120
      words. You quote the extractor's figures as they stand, and work out none of your own.
    temperature: 0.3
  - name: Writer
    role: >-
      You write a board report of at most 180 words from the analysis. You quote at least three of
      the extractor's figures as they stand, use no others, and say that they are fictional.
    temperature: 0.3

protocol:
  type: team
  decide: pipeline
  evaluate: accounts.py:check
