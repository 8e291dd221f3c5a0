# A Folkmoot scenario. Only `topic` and `agents` are required.
# `folkmoot check FILE` finds mistakes and estimates the cost; `folkmoot run FILE` runs it.

topic: Should our town close its main street to cars?

# With no model named, Folkmoot uses FOLKMOOT_MODEL, or else a small one on this computer.
# Keys go in the environment or in a .env file, never here.
# model: ollama:qwen3

agents:
  - name: Planner
    role: You plan the town's streets, and want them safe and pleasant to walk.
    max_words: 100
  - name: Shopkeeper
    role: You run a hardware shop on the main street, and most of your customers drive.
    temperature: 0.9  # from 0 (steady) to 2 (wild); a seat may also have its own `model`
    max_words: 100
  # - {name: "Resident {n}", count: 5, role: You live nearby.}
  # - {name: You, human: true}

protocol:
  type: rounds  # or debate, meeting, parliament, workflow, or your own file.py:function
  rounds: 2  # in a round, every seat has one turn
  order: sequential  # or random, concurrent, moderated, hands

rules:
  - Speak in one short paragraph, and answer what was just said.

# A run that reaches a limit stops, and can be resumed with a higher one.
# limits: {turns: 50, tokens: 100000, seconds: 600}
