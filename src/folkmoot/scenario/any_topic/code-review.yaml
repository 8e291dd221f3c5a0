en: &cases
  - when: '(?m)^(\x1b\[[\d;]*m)?(diff -|@@+ -\d|Binary files )'
    var: diff
zh: *cases
