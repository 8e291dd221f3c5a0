en: &cases
  - refuse: >-
      its two choices and their payoffs are fixed, and code referees them. For two sides on any
      topic, use "debate".
zh: *cases
