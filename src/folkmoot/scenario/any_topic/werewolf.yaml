en: &cases
  - refuse: >-
      its roles and its nights and days are fixed, and code referees them. For neighbours who move
      about and talk on any topic, use "town".
zh: *cases
