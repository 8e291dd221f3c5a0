# Nothing but its topic names a subject.
en: &cases
  - changes: {}
zh: *cases
