en: &cases
  - accepts: twenty_four.py:has_four_numbers
  - refuse: >-
      code checks that four numbers make 24, so the topic must give four, as in "Make 24 from 1, 2,
      3 and 4". For any other problem, use "maths".
zh: *cases
