description: 评审员逐行阅读 diff，只有全部读完，代码才会判定通过。
based_on: code-review-zh  # 议题若是 diff，就当作 vars.diff。
topic: 在合并之前，评审一处程序改动。

vars:
  diff: null  # git diff | folkmoot run code-review-zh --set vars.diff=@- --expect verdict=approve

# 每个席位都会读完整个 diff，全部同意才算通过。想多几双眼睛，就多加几个席位。
agents:
  - name: 评审员
    role: 你是细心的资深工程师，专找改动会带来的问题：结果错误、崩溃、数据丢失和安全漏洞。你不会因为代码风格而拦下改动。
    temperature: 0.1

protocol:
  type: code-review
  diff: ${diff}
