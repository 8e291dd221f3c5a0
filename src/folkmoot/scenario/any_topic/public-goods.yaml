en: &cases
  - refuse: >-
      its pot, its fines and their amounts are fixed, and code referees them. For a group that
      decides any matter together, use "parliament".
zh: *cases
