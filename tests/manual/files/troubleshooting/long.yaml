topic: Should buses be free?
model: ollama:narrow
agents: [{name: Ada}, {name: Bo}]
protocol: {rounds: 4}
