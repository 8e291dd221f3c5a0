"""No marker reaches a prompt, or a seat's view of the log, by a route that the rules do not open.

The model here is as indiscreet as can be: whenever it is asked off the record, for a summary or a
translation, it repeats every marker that it can see. Its speeches carry one new marker each, so
a marker may be seen only by the audience of the message that first held it.
"""

import hashlib
import random
import re

import pytest
from stagehand import babble, of_type, talk_of, text_of

from folkmoot import Agent, Rounds
from folkmoot.core.model import ModelFault
from folkmoot.log.queries import known_to

MARKER = re.compile(r"MARK[0-9a-f]{8}")
NAMES = ["Ann", "Bo", "Cy", "Di", "Ed"]


def indiscreet(request):
    prompt = text_of(request)
    seen = " ".join(dict.fromkeys(MARKER.findall(prompt))) or "nothing"
    if request.purpose in ("summary", "translation", "memory") and not request.schema:
        return seen
    if request.purpose == "summary":
        return {"facts": [seen], "commitments": []}
    own, thought = (hashlib.sha256(f"{salt}{prompt}".encode()).hexdigest()[:8] for salt in "ab")
    if not request.schema:
        return f"<think>THOUGHT{thought}</think>MARK{own} {babble(request)}"
    answer = babble(request)
    if "action" in answer:
        answer |= {"text": f"MARK{own}", "to": NAMES[int(own, 16) % len(NAMES)]}
    return answer | ({"why": seen[-190:]} if "why" in answer else {})


def random_setting(chance):
    memories = [
        None,
        {"type": "last", "messages": 3},
        {"type": "summary", "messages": 4},
        {"type": "facts", "messages": 3},
    ]
    agents = []
    for name in NAMES:
        memory = chance.choice(memories)
        if chance.random() < 0.4:
            memory = {"type": "last", "messages": 2, "long_term": name}
        agents.append(Agent(name, memory=memory, language=chance.choice([None, None, "zh"])))
    shuffled = chance.sample(NAMES, 5)
    protocol = {
        "rounds": 3,
        "order": chance.choice(["sequential", "random", "concurrent", "moderated", "hands"]),
        "visibility": chance.choice(
            [
                "oneself",
                "rooms",
                {"type": "groups", "groups": [shuffled[:2], shuffled[2:]]},
                {"type": "ring", "neighbours": 1},
                {"type": "small-world", "neighbours": 1, "rewire": 0.5},
                {"type": "network", "edges": [chance.sample(NAMES, 2) for _ in range(3)]},
            ]
        ),
        "world": {"places": ["Mill", "Inn"], "at": dict.fromkeys(shuffled[:2], "Inn")},
        "actions": chance.choice([[], ["speak", "whisper", "move"]]),
        "events": [{"round": 2, "message": "MARK00000000", "share": 0.4}],
        "rate": chance.random() < 0.5,
        "track": chance.choice([{}, {"mood": ["up", "down"]}]),
        "survey": {"questions": {"why": {"ask": "Why?", "answer": "text"}}, "rounds": [2]},
    }
    return agents, Rounds(**protocol)


def assert_private(talk, requests):
    allowed = {}
    for message in of_type(talk, "message"):
        for marker in MARKER.findall(message.content):
            allowed.setdefault(marker, message.audience)
    assert any(allowed.values())
    views = [(request.seat, text_of(request)) for request in requests]
    assert not any("THOUGHT" in text for _, text in views)
    views += [(agent.name, repr(list(known_to(agent.name, talk.events)))) for agent in talk.agents]
    for seat, text in views:
        leaked = [m for m in MARKER.findall(text) if seat not in (allowed.get(m) or [seat])]
        assert not leaked, (seat, text)


@pytest.mark.parametrize("seed", range(30))
def test_markers_stay_where_they_belong_through_resume_and_fork(seed, tmp_path):
    chance = random.Random(seed)
    agents, protocol = random_setting(chance)
    stop, requests = chance.randrange(5, 30), []

    def answer(request):
        requests.append(request)
        return ModelFault("lasting", "Down.") if len(requests) == stop else indiscreet(request)

    for _ in range(2):
        options = {"store": tmp_path / "r.db", "run_id": "r", "embeddings": "none", "seed": seed}
        talk, _ = talk_of(
            answer, agents=agents, protocol=protocol, limits={"context": 700}, **options
        )
        talk.add_message("MARK11111111", audience=["Bo"])
        talk.run()
    assert talk.status == "finished"
    assert_private(talk, requests)
    requests.clear()
    stop = None
    fork = talk.fork(chance.randrange(3, len(talk.events)))
    fork.add_message("MARK22222222", audience=["Cy"])
    assert fork.run().status == "finished"
    assert_private(fork, requests)
