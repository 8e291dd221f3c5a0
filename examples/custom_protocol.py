"""A protocol of your own: draft, blind review, vote, and revise until the draft is accepted.

Run it as `python examples/custom_protocol.py`, or from its scenario file as
`folkmoot run examples/custom_protocol.yaml`. FOLKMOOT_MODEL picks the model.
"""

from pathlib import Path

from folkmoot import Conversation, Floor


async def review(floor: Floor, revisions: int = 2):
    """The first seat writes, and the others review. Resume and fork need no code here."""
    author, *reviewers = floor.seats
    draft = await floor.ask(author, "Write a first draft.")
    for _ in range(revisions):
        # If a limit stops the run, this is its result.
        floor.set_result(draft or None)
        await floor.ask_all(reviewers, "What is the draft's worst fault?")
        tally = await floor.vote(["accept", "revise"], "Is it good enough?", voters=reviewers)
        if tally.winner == "accept":
            break
        # A seat that fails gives a pass, which is falsy.
        draft = await floor.ask(author, "Write the draft again, mended.") or draft
    return draft or None


def main():
    # Conversation(agents, topic, protocol=review) does the same with no file.
    result = Conversation.from_file(Path(__file__).with_suffix(".yaml")).run()
    for message in result.messages:
        print(f"{message.speaker}: {message.content}\n")
    print(f"Result ({result.status}): {result.result or result.reason}")


if __name__ == "__main__":
    main()
