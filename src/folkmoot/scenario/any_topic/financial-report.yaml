en: &cases
  - when: (?i)larkspur|飞燕
  - refuse: >-
      code checks every figure against the fictional accounts of Larkspur Cycles (飞燕), so the
      topic must ask for a report on that company, by name. For a report on your own figures, use
      "consulting" with --set documents=FILE.
zh: *cases
