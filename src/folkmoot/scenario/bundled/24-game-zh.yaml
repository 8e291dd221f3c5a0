description: 两名玩家设法用四个数算出 24，算式由代码核对。
based_on: 24-game-zh  # 不适用的议题会被拒绝。改编之后请删去此行。
topic: 用 2、3、5、12 算出 24。每个数恰好用一次，可以使用加减乘除和括号。

agents:
  - name: 玩家
    role: 你在玩二十四点。你的推算要简短，不重复失败过的算式，最后单独写一行“答案：算式”。
    temperature: 0.7
  - name: 参谋
    role: 你寻找有希望算出 24 的思路，比如凑出一对因数或借助分数，并提出两条还没试过的。
    temperature: 0.9
    max_words: 100

protocol:
  type: team
  rounds: 4
  decide: discussion
  evaluate: twenty_four.py:check_zh
