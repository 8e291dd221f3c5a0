en: &cases
  - refuse: >-
      its goods, prices and rules are those of a flour auction, which code referees. For neighbours
      who move about and talk on any topic, use "town".
zh: *cases
