"""The share of prompt tokens that a prefix cache serves: in a long talk, and with a shared brief.

python benchmarks/caching.py
"""

import random

from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel

SEATS, TURNS, BUDGET = 4, 400, 8000
READERS, BRIEF_WORDS = 20, 5000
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
        cached += shared_start(prompt, last.get(request.seat, ""))
        total += len(prompt)
        last[request.seat] = prompt
    return cached / total, talk.usage.input_tokens / TURNS


def measure_brief(protocol):
    """Any earlier prompt counts, whoever it was for."""
    chance = random.Random(0)

    def answer(request):
        options = request.schema and request.schema["properties"]["choice"]["enum"]
        return options[0] if options else " ".join(chance.choices(WORDS, k=60))

    model, brief = ScriptedModel(answer), " ".join(chance.choices(WORDS, k=BRIEF_WORDS))
    seats = [Agent(f"Seat {n}", f"You speak for ward {n}.") for n in range(READERS)]
    Conversation(seats, brief, model=model, protocol=protocol).run()
    prompts = ["".join(turn.text for turn in request.turns) for request in model.requests]
    cached = sum(
        max(shared_start(prompt, earlier) for earlier in ["", *prompts[:at]])
        for at, prompt in enumerate(prompts)
    )
    return cached / sum(map(len, prompts))


def shared_start(one, other):
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


for name, memory in (("full history", None), ("last 60", {"type": "last", "messages": 60})):
    share, mean = measure(memory)
    print(f"{name}: {share:.0%} cached, with a mean prompt of {mean:,.0f} tokens")
for name, protocol in {
    "one blind round": {"order": "concurrent", "rounds": 1},
    "three rounds in turn": {"rounds": 3},
    "a parliament": "parliament",
}.items():
    print(f"{READERS} seats read one brief, in {name}: {measure_brief(protocol):.0%} cached")
