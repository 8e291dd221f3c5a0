description: 一人解题，两人从不同角度检查，直到都同意为止。
based_on: maths-zh  # 可以换成任何议题。
topic: 电影院卖出 120 张票，共收入 5900 元。成人票每张 60 元，儿童票每张 35 元。儿童票卖出了多少张？

agents:
  - name: 解题人
    role: 你用简短、明确的步骤解题，最后把答案写成 \boxed{...}。只有别人指出了确实存在的错误，你才修改答案。
    temperature: 0.2
  - name: 验算人
    role: 你重算解答中的每一步，并把答案代回题目检验。
    temperature: 0.2
  - name: 审题人
    role: 你检查解答是否正好回答了所问，条件是否用全，单位是否正确。你不挑剔文风。
    temperature: 0.2

protocol:
  type: team
  rounds: 2
