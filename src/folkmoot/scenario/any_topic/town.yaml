en:
  - changes:
      agents.0.role: You are practical, and want to get something done about the matter today.
      agents.1.role: You are wary of change, and want to know what it means for you before you agree to anything.
      agents.2.role: You know everyone, and love to pass on what the others have said.
      agents.3.role: You like to organise, and want to hear each neighbour's view and bring them together.
      protocol.actions: [speak, whisper, move, wait]
      protocol.world: {places: null, items: null}
      protocol.world.places:
        square: Everyone passes through here.
        cafe: There is a table for a long talk.
        park: It is quiet enough for a private word.
      protocol.world.at: {Marta: cafe, Owen: park}
      rules:
        - Only those in the same place can hear you, so go and find whom you need.
        - Speak in one or two sentences.
zh:
  - changes:
      agents.0.role: 你讲究实际，今天就想为这件事做点什么。
      agents.1.role: 你不喜欢变动，先要弄清这件事对自己有什么影响，才肯表态。
      agents.2: {name: 孙大哥, role: 你谁都认识，最爱把别人的话传来传去。}
      agents.3: {name: 田大姐, role: 你爱张罗，想听听每位邻居的看法，再把大家拢到一起。}
      protocol.actions: [speak, whisper, move, wait]
      protocol.world: {places: null, items: null}
      protocol.world.places: {广场: 人人都从这里经过。, 茶馆: 有张桌子可以坐下细聊。, 公园: 这里清静，适合说悄悄话。}
      protocol.world.at: {马婶: 茶馆, 老欧: 公园}
      rules:
        - 只有同在一处的人才听得见你，要找谁就走过去。
        - 每次只说一两句话。
