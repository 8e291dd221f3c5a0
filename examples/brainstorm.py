"""A brainstorm between two subclassed agents, taken one step at a time.

Run it as `python examples/brainstorm.py`. FOLKMOOT_MODEL picks the model.
"""

from folkmoot import Agent, Conversation

ANGLES = ["what costs nothing", "what students already do every day", "what teachers need"]


class Inventor(Agent):
    """Comes at the problem from a new angle each turn."""

    def reply(self, messages):
        # Unlike an ordinary attribute, `state` is recorded, so a resumed run keeps its count.
        self.state["ideas"] = self.state.get("ideas", 0) + 1
        angle = ANGLES[(self.state["ideas"] - 1) % len(ANGLES)]
        idea = self.generate(f"Offer one new idea, starting from {angle}.")
        return {"content": idea, "metadata": {"angle": angle}}


class Critic(Agent):
    """Holds each idea to whatever the user has asked for."""

    def reply(self, messages):
        demands = " ".join(said.content for said in messages if said.speaker == "user")
        return self.generate(f"Name the latest idea's biggest flaw. {demands}")


def main():
    talk = Conversation(
        agents=[
            Inventor("Ada", "You propose bold ideas.", temperature=1.0, max_tokens=120),
            Critic("Bo", "You find the flaws in ideas.", temperature=0.2, max_tokens=120),
        ],
        topic="How do we bring a code editor to students?",
        rules="Speak in two or three sentences.",
    )
    for turn in range(6):
        if turn == 2:
            talk.add_message("Keep it under $5,000.", speaker="user")
        if (message := talk.step()) is None:
            break
        angle = f" ({message.metadata['angle']})" if "angle" in message.metadata else ""
        print(f"{message.speaker}{angle}: {message.content}\n")


if __name__ == "__main__":
    main()
