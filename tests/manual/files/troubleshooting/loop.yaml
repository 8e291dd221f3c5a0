topic: Should buses be free?
model: ollama:polite
agents: [{name: Ada}, {name: Bo}]
protocol: {rounds: 20}
