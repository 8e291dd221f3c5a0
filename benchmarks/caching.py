"""The share of prompt tokens that a prefix cache serves, in a long talk under a context budget.

python benchmarks/caching.py
"""

import random

from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel

SEATS, TURNS, BUDGET = 4, 400, 8000
WORDS = ("harbour", "ledger", "orchard", "signal", "timber", "quarry", "meadow", "anvil", "river")


def measure(memory):
    chance = random.Random(0)
    model = ScriptedModel(lambda _: " ".join(chance.choices(WORDS, k=60)))
    seats = [Agent(f"Seat {n}", "You argue.", memory=memory) for n in range(SEATS)]
    talk = Conversation(seats, "A long talk", model=model, limits={"context": BUDGET})
    talk.run(max_turns=TURNS)
    last, cached, total = {}, 0, 0
    for request in model.requests:
        prompt = "".join(turn.text for turn in request.turns)
        earlier = last.get(request.seat, "")
        cached += next(
            (at for at, (a, b) in enumerate(zip(prompt, earlier, strict=False)) if a != b),
            len(earlier),
        )
        total += len(prompt)
        last[request.seat] = prompt
    return cached / total, talk.usage.input_tokens / TURNS


for name, memory in (("full history", None), ("last 60", {"type": "last", "messages": 60})):
    share, mean = measure(memory)
    print(f"{name}: {share:.0%} cached, with a mean prompt of {mean:,.0f} tokens")
