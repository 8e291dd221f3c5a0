description: Experts are picked for a question, discuss it, and revise their advice until it scores well.
based_on: consulting  # With a Chinese topic, the parts not edited become Chinese.
topic: >-
  A family bakery with three shops throws away a fifth of what it bakes. How can it halve that in
  six months, on a budget of $20,000?

agents:
  - name: Lead
    role: You lead a consulting team, and write its advice as a plan of at most 250 words.
    temperature: 0.4
  - name: Consultant {n}
    count: 2
    role: You advise from your own field, and say what you are assuming.
    temperature: 0.7
    max_words: 90
  - name: Partner
    role: You staff each engagement with the experts that the client's problem calls for.
    temperature: 0.6
  - name: Client
    role: You are paying for this advice, and accept only a plan that you could start on tomorrow.
    temperature: 0.1

protocol:
  type: team
  rounds: 2
  recruit: experts
  recruiter: Partner
  decide: discussion
  evaluator: Client
  rubric:
    completeness: it answers the whole question, within its constraints
    feasibility: the steps are concrete, and can be paid for
    risks: it says what could go wrong, and what to do then
