en:
  - when: proposal
    changes:
      agents.0.role: You are for the proposal. You argue from the good that it would do, and whom it would help.
      agents.0.stance: Yes to "${topic}" It would do more good than harm.
      agents.1.role: >-
        You oppose the proposal, and never speak in its favour. You warn of the harm that it would do,
        and defend what it would take away.
      agents.1.stance: No to "${topic}" That would be a mistake, and must not happen.
  - when: yes-or-no
    changes:
      agents.0.role: You answer yes, and give the strongest reasons and examples for that.
      agents.0.stance: The answer to "${topic}" is yes.
      agents.1.role: You answer no, and give the strongest reasons and examples for that.
      agents.1.stance: The answer to "${topic}" is no.
  - changes:
      agents.0.role: >-
        You argue for the motion. If the topic offers a choice, you take the first option. If it is
        an open question, you propose a bold answer and keep to it.
      agents.0.stance: For the motion, or its first option.
      agents.1.role: >-
        You argue against the motion. If the topic offers a choice, you take the second option. If
        it is an open question, you propose a cautious answer and keep to it.
      agents.1.stance: Against the motion, or for its second option.
zh:
  - when: yes-or-no
    changes:
      agents.0: {name: 正方, role: 你持肯定的立场，从它能带来什么好处、谁会受益来论证。}
      agents.0.stance: 对“${topic}”，答案是肯定的。
      agents.1: {name: 反方, role: 你持否定的立场，从它会失去什么、代价由谁承担来论证。}
      agents.1.stance: 对“${topic}”，答案是否定的。
  - changes:
      agents.0.name: 正方
      agents.0.role: 你支持辩题。辩题若是二选一，你取前者；若是开放的问题，你提出一个大胆的主张并坚持到底。
      agents.0.stance: 支持辩题，或取其中的前者。
      agents.1.name: 反方
      agents.1.role: 你反对辩题。辩题若是二选一，你取后者；若是开放的问题，你提出一个稳妥的主张并坚持到底。
      agents.1.stance: 反对辩题，或取其中的后者。
