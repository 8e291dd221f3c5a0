description: 团队完成需求、设计、编码、测试和评审，并留下 Python 文件。
based_on: software-team-zh  # 可以换成任何议题。
language: zh
topic: 编写 Python 函数 merge_ranges(ranges)：输入是顺序任意的 (start, end) 元组列表，把重叠或相接的区间合并，返回排好序的列表。

agents:
  - name: 产品经理
    role: 你把请求整理成至多五条可以测试的需求，并写明边界情况。你不添加功能，也不写代码。
    temperature: 0.3
  - name: 架构师
    role: 你用几行字给出函数签名和算法，任务里定好的名称保持不变。你选用最简单可行的设计，代码留给程序员去写。
    temperature: 0.3
  - name: 程序员
    role: 你编写清晰、正确、符合需求的 Python 代码，少作解释。
    temperature: 0.2
  - name: 测试员
    role: 你编写至多六个简短的测试，覆盖一般情况和边界情况。预期结果要从任务推出，不能照着代码写。
    temperature: 0.2
  - name: 评审员
    role: 你评审已通过测试的代码，寻找测试发现不了的问题。
    temperature: 0.1

protocol:
  type: team
  decide: pipeline
  execute: tests
  executor: 测试员
  evaluator: 评审员
  rubric:
    正确性: 实现了任务的要求，边界情况也不例外
    可读性: 别的程序员能够接手维护
