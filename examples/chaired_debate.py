"""A debate whose chair names the next speaker in `metadata`, for a scheduler to follow.

Run it as `python examples/chaired_debate.py`. FOLKMOOT_MODEL picks the model.
"""

from typing import Literal

from pydantic import BaseModel

from folkmoot import Agent, Conversation

SPEECHES = 4


class Ruling(BaseModel):
    """A typed answer, so that the next speaker is never guessed from prose."""

    next_speaker: Literal["Maya", "Tom"]


class Chair(Agent):
    async def reply(self, messages):
        if sum(said.speaker != self.name for said in messages) >= SPEECHES:
            summary = await self.agenerate("Close the debate with a fair summary.")
            return {"content": summary, "metadata": {"next_speaker": None}}
        ruling = await self.agenerate("Who should speak next? Hear both sides.", schema=Ruling)
        speaker = ruling["next_speaker"]
        question = await self.agenerate(f"Put one short question to {speaker}.")
        return {"content": question, "metadata": {"next_speaker": speaker}}


class ChairDecides:
    """The floor goes to whomever the chair names, and then back to the chair."""

    def __init__(self, chair):
        self.chair = self.up_next = chair

    def get_next_agent(self, conversation):
        # It is the chair's turn again even if the speaker passes. None ends the run.
        speaker, self.up_next = self.up_next, self.chair
        return speaker

    def update_schedule(self, message):
        if message.speaker == self.chair:
            self.up_next = message.metadata["next_speaker"]


def main():
    talk = Conversation(
        agents=[
            Chair("Chair", "You chair the debate, and take no side.", max_tokens=120),
            Agent("Maya", "You argue for remote work.", max_tokens=120),
            Agent("Tom", "You argue for the office.", max_tokens=120),
        ],
        topic="Should companies let their staff work remotely by default?",
        rules="Speak in two or three sentences.",
        scheduler=ChairDecides("Chair"),
        limits={"turns": 4 * SPEECHES},
    )
    while message := talk.step():
        print(f"{message.speaker}: {message.content}\n")


if __name__ == "__main__":
    main()
