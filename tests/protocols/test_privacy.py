"""No marker reaches a prompt, or a seat's view of the log, by a route that the rules do not open.

The model here is as indiscreet as can be: whenever it is asked off the record, for a summary or a
translation, it repeats every marker that it can see. Its speeches carry one new marker each, so
a marker may be seen only by the audience of the message that first held it.
"""

import hashlib
import itertools
import random
import re
from dataclasses import replace

import pytest
from stagehand import babble, of_type, talk_of, text_of

from folkmoot import Agent, Conversation, Rounds
from folkmoot.core.model import ModelFault
from folkmoot.log.queries import known_to
from folkmoot.scenario import load
from folkmoot.testing import ScriptedModel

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


def seen_by(seat, talk, model):
    """Its prompts and schemas, and the events that it may see, with their keys and numbers."""
    asked = [(text_of(r), r.schema) for r in model.requests if r.seat == seat]
    events = [e for e in known_to(seat, talk.events) if e.type not in ("start", "end")]
    return asked, [(e.type, e.key, e.seq, e.audience, getattr(e, "content", "")) for e in events]


def steered(name, seed, answer, turns, **keys):
    """A bundled world's first turns, with some keys of its protocol replaced."""
    options, model = load(name).options(), ScriptedModel(answer)
    options |= {"protocol": replace(options["protocol"], **keys), "model": model, "seed": seed}
    talk = Conversation(**options)
    talk.run(max_turns=turns)
    assert len(model.requests) == turns
    return talk, model


@pytest.mark.parametrize(("name", "seed"), [("werewolf", 0), ("werewolf", 1), ("werewolf-zh", 2)])
def test_all_that_a_player_sees_is_the_same_whoever_the_werewolf_is(name, seed):
    names = [seat.name for seat in load(name).keys.agents]
    seer, villager, victim, *suspects = random.Random(seed).sample(names, 6)
    deal = load(name).options()["protocol"].setup

    def game(wolf):
        def rigged(scene):
            deal(scene)
            state = scene.state
            roles = dict.fromkeys(names, state["cards"][2])
            state.update(
                wolf=wolf, roles=roles | {wolf: state["cards"][0], seer: state["cards"][1]}
            )

        def answer(request):
            (action,) = request.schema["properties"]["action"]["enum"]
            accused = seer if request.seat == villager else villager
            player = {"kill": victim, "inspect": villager}.get(action, accused)
            return {"action": action, "player": player, "text": f"I am {request.seat}."}

        # The first night, day and vote.
        return steered(name, seed, answer, 12, setup=rigged)

    games = [game(wolf) for wolf in suspects]
    for seat in (seer, villager, victim):
        assert seen_by(seat, *games[0]) == seen_by(seat, *games[1]) == seen_by(seat, *games[2])
    first = suspects[0]
    assert seen_by(first, *games[1]) == seen_by(first, *games[2]) != seen_by(first, *games[0])


@pytest.mark.parametrize("seed", range(3))
def test_nobody_learns_who_gave_a_fine(seed):
    names = [seat.name for seat in load("public-goods").keys.agents]
    fined, bystander, *givers = random.Random(seed).sample(names, 4)

    def game(giver):
        def answer(request):
            if "coins" in request.schema["properties"]:
                return {"action": "contribute", "coins": 0}
            return {"action": "fine" if request.seat == giver else "wait", "player": fined}

        return steered("public-goods", seed, answer, 12)

    one, other = map(game, givers)
    assert f"{fined} is fined." in seen_by(fined, *one)[0][-1][0]
    assert all(seen_by(seat, *one) == seen_by(seat, *other) for seat in (fined, bystander))


def test_a_post_reaches_only_the_feeds_that_hold_it():
    def answer(request):
        return {"action": "post", "text": f"MARK{next(numbers):08}"}

    numbers = itertools.count()
    talk, model = steered("feed", 1, answer, 20)
    posts = {post["text"]: (int(n), post["author"]) for n, post in talk.state["posts"].items()}
    for request in model.requests:
        read = [posts[marker] for marker in MARKER.findall(text_of(request))]
        feed = request.schema["properties"].get("post", {}).get("enum", [])
        assert [number for number, author in read if author != request.seat] == feed
    assert len(feed) == 3
