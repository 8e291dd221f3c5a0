description: Python 提取虚构的账目，分析师解读，再由代码核对报告里的数字。
based_on: financial-report-zh  # 不适用的议题会被拒绝。改编之后请删去此行。
topic: 为虚构的飞燕自行车公司写一份简短的半年报告，提交董事会。

agents:
  - name: 提取员
    python: accounts.py:extract_zh
  - name: 分析师
    role: 你从账目中找出最重要的三点和一项风险，不超过两百字。你照原样引用提取员的数字，不自行推算。
    temperature: 0.3
  - name: 撰稿人
    role: 你根据分析写出不超过三百字的董事会报告。你照原样引用提取员的至少三个数字，不用别的数字，并注明数据是虚构的。
    temperature: 0.3

protocol:
  type: team
  decide: pipeline
  evaluate: accounts.py:check_zh
