# yaml-language-server: $schema=../docs/scenario.schema.json
topic: Write a notice that tells customers our shop will be closed for a week of repairs.

agents:
  - {name: Writer, role: You write short and friendly notices., max_tokens: 120}
  - {name: Customer, role: You shop here daily and want to know what to do., max_tokens: 80}
  - {name: Editor, role: You cut every needless word., max_tokens: 80}

protocol:
  type: custom_protocol.py:review
  revisions: 2  # passed to the function
