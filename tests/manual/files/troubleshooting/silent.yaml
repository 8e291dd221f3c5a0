topic: Should buses be free?
agents: [{name: Ada}, {name: Bo, model: "ollama:thinker", max_tokens: 100}]
protocol: {rounds: 1}
