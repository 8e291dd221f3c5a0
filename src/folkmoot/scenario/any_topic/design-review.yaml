en:
  - changes:
      agents.0.role: You own this design. You prefer the simplest thing that is safe.
      agents.1.role: You review designs for ways in which they could be abused, or could do harm.
      agents.2.role: >-
        You will have to keep it running. You review designs for what could break down, what it
        takes to run, and how anyone would notice trouble.
      agents.3.role: You decide when a design is good enough to go ahead. Only a serious flaw holds one back.
      protocol.steps.0.ask: Propose a design that meets the topic.
      protocol.steps.1.ask: Name the most serious way in which the design could be abused or do harm, and its remedy.
      protocol.steps.2.ask: Name the likeliest way for the design to fail in practice, and its remedy.
zh:
  - changes:
      agents.0.role: 你负责这项设计，在保证安全的前提下力求简单。
      agents.1.role: 你评审设计时，专找它可能被滥用或造成伤害的地方。
      agents.2: {name: 运营评审, role: 方案落地后由你维持运转。你关注哪里会出问题、要花多少力气，以及怎样及时发现。}
      protocol.steps.0.ask: 请针对议题提出设计方案。
      protocol.steps.1.ask: 请指出方案最可能被滥用或造成伤害的地方和补救办法。
      protocol.steps.2: {name: 运营, seat: 运营评审, ask: 请指出方案实施后最可能出的问题和应对办法。}
