# Folkmoot 场景文件。只有 topic 和 agents 是必填的，键名后面请用英文冒号加空格。
# “folkmoot check 文件名”检查错误并估算用量，“folkmoot run 文件名”开始运行。

topic: 老城区的主街该不该改成步行街？

# 不写 model 时，先看环境变量 FOLKMOOT_MODEL，没有就用本机的小模型。
# 密钥请放在环境变量或 .env 文件里，不要写在这里。
# model: ollama:qwen3

agents:
  - name: 规划师
    role: 你负责老城区的街道规划，希望行人走得安全、舒心。
    max_words: 150
  - name: 店主
    role: 你在主街上开五金店，顾客大多开车来。
    temperature: 0.9  # 从 0（稳定）到 2（发散）；每个席位也可以有自己的 model
    max_words: 150
  # - {name: "居民{n}", count: 5, role: 你住在附近。}
  # - {name: 我, human: true}

protocol:
  type: rounds  # 也可以是 debate、meeting、parliament、workflow，或自己的 file.py:function
  rounds: 2  # 每一轮，每个席位发言一次
  order: sequential  # 也可以是 random、concurrent、moderated、hands

rules:
  - 每次只说一小段，并回应刚才的发言。

# 达到上限时运行会停下，调高上限后可以接着运行。
# limits: {turns: 50, tokens: 100000, seconds: 600}
