"""The five rules, actions, the world, events and surveys."""

import sys

import pytest
from stagehand import babble, of_type, prompts_to, said, seats, speakers, talk_of, text_of, typed

from folkmoot import Action, Agent, InputError, Rounds

TOWN = {
    "places": {"Mill": "It is loud.", "Inn": "It is warm."},
    "at": {"Cy": "Inn"},
    "items": {"Ann": {"apple": 2}},
    "clock": {"start": "23:30", "minutes": 45},
}
WAIT = {"action": "wait"}


def simulate(script, *names, agents=None, seed=1, **options):
    talk, model = talk_of(script, *names, agents=agents, protocol=Rounds(**options), seed=seed)
    assert talk.run().status == "finished"
    return talk, model


def hearers(talk):
    return [m.audience and "".join(sorted(name[0] for name in m.audience)) for m in talk.messages]


def town(ann, **options):
    actions = ["speak", "whisper", "wait", "move", "give"]
    options = {"rounds": 1, "actions": actions, "world": TOWN, "visibility": "rooms"} | options
    return simulate({"Ann": ann, "Bo": WAIT, "Cy": WAIT}, **options)


def test_an_order_of_ones_own_mixes_turns_and_simultaneous_groups_and_reads_the_scene():
    def order(scene, seats):
        yield "Cy"
        yield ["Ann", "Bo"] if scene.messages[-1].content == "Both." else "Bo"

    talk, model = simulate(
        {"Cy": ["Both.", "One."], "Ann": "A.", "Bo": babble}, rounds=2, order=order
    )
    assert speakers(talk) == ["Cy", "Ann", "Bo", "Cy", "Bo"]
    assert "Ann: A." not in prompts_to(model, "Bo")[0]


def test_a_rule_can_come_from_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "my_rules.py").write_text("def back(scene, seats): return seats[::-1]")
    (info := tmp_path / "my_rules-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my_rules\nVersion: 1")
    (info / "entry_points.txt").write_text("[folkmoot.rules]\nbackwards = my_rules:back")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    assert speakers(simulate(babble, rounds=1, order="backwards")[0]) == ["Cy", "Bo", "Ann"]


def test_a_sampled_share_acts_and_an_event_does_not_change_the_draw():
    def actors(**options):
        talk, _ = simulate(babble, *"ABCDEFGHIJ", sample=0.3, **options)
        return [m.speaker for m in talk.messages if m.origin == "seat"]

    assert len(actors()) == 9
    assert len(set(actors())) > 3
    assert actors() == actors(events=[{"message": "News.", "share": 0.5}]) != actors(seed=2)


@pytest.mark.parametrize(
    ("visibility", "expected"),
    [
        ("all", [None] * 5),
        ("oneself", ["A", "B", "C", "D", "E"]),
        ({"type": "groups", "size": 3}, ["ABC", "ABC", "ABC", "DE", "DE"]),
        ({"type": "groups", "groups": [["A", "E"], ["E", "B"]]}, ["AE", "BE", None, None, "ABE"]),
        ({"type": "groups", "by": "odd"}, ["ACE", "BD", "ACE", "BD", "ACE"]),
        ({"type": "ring", "neighbours": 1}, ["ABE", "ABC", "BCD", "CDE", "ADE"]),
        ({"type": "network", "edges": [["A", "C"]]}, ["AC", "B", "AC", "D", "E"]),
        (lambda scene, seat: ["E"], ["AE", "BE", "CE", "DE", "E"]),
    ],
)
def test_who_hears_whom(visibility, expected):
    agents = [Agent(name, traits={"odd": n % 2}) for n, name in enumerate("ABCDE")]
    assert hearers(simulate(babble, agents=agents, rounds=1, visibility=visibility)[0]) == expected


def test_a_small_world_keeps_its_links_and_moves_some():
    def links(rewire, seed=1):
        visibility = {"type": "small-world", "rewire": rewire}
        talk, _ = simulate(
            babble, *(f"S{n}" for n in range(40)), rounds=1, visibility=visibility, seed=seed
        )
        return {
            (m.speaker, other) for m in talk.messages for other in m.audience if other != m.speaker
        }

    ring, world = links(0), links(0.3)
    assert len(ring) == len(world) == 160
    assert 0.5 < len(ring & world) / 160 < 0.9
    assert world == {(b, a) for a, b in world} == links(0.3) != links(0.3, seed=2)


def test_groups_are_formed_and_dissolved_in_the_run():
    def referee(scene, actions):
        scene.state["groups"] = [["Ann", "Bo"], ["Cy"]] if scene.round == 1 else None

    talk, model = simulate(babble, order="concurrent", visibility="groups", referee=referee)
    assert hearers(talk) == [None] * 3 + ["AB", "AB", "C"] + [None] * 3
    assert "only these people hear you: Bo" in prompts_to(model, "Ann")[1]


def test_an_interlude_has_its_own_order_and_visibility():
    spell = {"rounds": [2], "order": "concurrent", "visibility": {"type": "groups", "size": 2}}
    script = {"Ann": typed(lambda _: "Bo"), "Bo": babble, "Cy": babble, "Di": babble}
    options = {"moderator": "Ann", "moderator_speaks": True, "requests": False, "sample": 0.3}
    talk, model = simulate(
        script, *script, order="moderated", interludes=[spell | {"sample": 1}], **options
    )
    assert "".join(name[0] for name in speakers(talk)) == "ABBCDAB"
    assert hearers(talk)[2:5] == ["BC", "BC", "D"]
    assert talk.messages[3].content not in "".join(prompts_to(model, "Ann"))


def test_a_seat_is_told_its_own_situation_and_no_other_seats():
    _, model = town(WAIT, rounds=2)
    told = model.requests[3].turns[-1].text
    for part in (
        "00:15 (+1)",
        "Mill. It is loud.",
        "Also here: Bo.",
        "apple ×2",
        "- give(to, item, count)",
    ):
        assert part in told
    assert not any("apple" in prompt for prompt in prompts_to(model, "Bo"))


@pytest.mark.parametrize(
    "describer",
    [
        "Day {round}: {job}, {role}, {weather}",
        lambda scene, seat: f"Day {scene.round}: cook, wolf, wet",
    ],
)
def test_a_describer_is_a_template_or_a_function(describer):
    world = {"role": {"Ann": "wolf", "Bo": "SEER"}, "weather": "wet"}
    agents = [Agent("Ann", traits={"job": "cook"}), Agent("Bo")]
    _, model = simulate(babble, agents=agents, rounds=1, world=world, describer=describer)
    assert model.requests[0].turns[-1].text == "Ann, it is your turn.\nDay 1: cook, wolf, wet"


@pytest.mark.parametrize(
    "cards",
    [
        {"ann": "wolf", "BO": "seer"},
        {"dealt": {"Ann": "wolf", "Bo": "seer"}},
        [{"Ann": "wolf"}, {"Bo": "seer"}],
    ],
    ids=str,
)
def test_a_table_of_the_seats_shows_each_its_own_entry_however_it_is_written(cards):
    _, model = simulate(babble, rounds=1, world={"cards": cards}, describer="Yours: {cards}")
    seen = {seat: prompts_to(model, seat)[0] for seat in ("Ann", "Bo")}
    assert [("wolf" in own, "seer" in own) for own in seen.values()] == [(1, 0), (0, 1)]


def test_rooms_change_as_seats_move_and_items_change_hands():
    give = {"action": "give", "to": "cy", "item": "Apple", "count": "2"}
    talk, model = town([{"action": "move", "place": "Inn"}, give], rounds=2)
    assert hearers(talk) == ["ABC", "B", "AC", "AC", "B", "AC"]
    assert said(talk)[3] == ("Ann", "[gives Cy apple ×2]")
    assert talk.state["items"] == {"Ann": {"apple": 0}, "Bo": {}, "Cy": {"apple": 2}}
    assert model.requests[3].turns[2].text == '{"action":"move","place":"Inn"}'


def test_a_whisper_reaches_one_seat():
    talk, _ = town({"action": "whisper", "to": "Bo", "text": "Psst."}, visibility="all")
    assert (hearers(talk)[0], talk.messages[0].data["text"]) == ("AB", "Psst.")
    script = {"Ann": "@Bo Psst.", "Bo": "@Nobody Psst.", "Cy": "Hello @Bo."}
    assert hearers(simulate(script, rounds=1, updater="mentions")[0]) == ["AB", "B", None]


TOO_MANY = {"action": "give", "to": "Bo", "item": "aple", "count": 5}


@pytest.mark.parametrize(
    ("selector", "replies", "heard"),
    [
        ("ask-again", [TOO_MANY, {"action": "speak", "text": "Sorry."}], "Sorry."),
        ("ask-again", [TOO_MANY, {"action": "give", "to": "Cy", "item": "apple"}], None),
        ("ask-again", ["Mumble.", {"action": "speak"}], None),
        ("drop", [TOO_MANY], None),
        ("drop", ["Mumble.", "Mumble."], None),
        ("repair", [TOO_MANY], "[gives Bo apple ×2]"),
        ("repair", [TOO_MANY | {"to": "Cy"}], None),
        (lambda scene, action, problem: Action(action.seat, "wait"), [TOO_MANY], "[waits]"),
    ],
)
def test_an_invalid_action_is_asked_again_dropped_or_repaired(selector, replies, heard):
    talk, model = town(replies, selector=selector)
    assert dict(said(talk)).get("Ann") == heard
    assert len(prompts_to(model, "Ann")) == len(replies)
    assert [event.cause for event in of_type(talk, "pass")] == ["dropped"] * (not heard)
    assert sum(held.get("apple", 0) for held in talk.state["items"].values()) == 2


def test_an_action_is_offered_only_to_its_seats_and_in_its_phase():
    def referee(scene, actions):
        scene.state["phase"] = "night"
        scene.tell(f"{len(actions)} acted.")

    bite = {"name": "bite", "where": {"kind": "wolf"}, "when": {"phase": "night"}, "private": True}
    actions = [{"name": "wait", "when": {"phase": "day"}}, bite | {"parameters": {"whom": ["Bo"]}}]
    agents = [Agent("Ann", traits={"kind": "Wolf"}, parser="labels"), Agent("Bo")]
    script = {
        "Ann": [
            "Action: Bite\nAction Input: Bo",
            "Action: Wait",
            "**Action:** Bite\nAction Input: bo",
        ],
        "Bo": WAIT,
    }
    options = {"order": "concurrent", "world": {"phase": "day"}, "referee": referee}
    talk, model = simulate(script, agents=agents, rounds=2, actions=actions, **options)
    assert [m.content for m in talk.messages] == [
        "[waits]",
        "[waits]",
        "2 acted.",
        "[bite, whom: Bo]",
        "1 acted.",
    ]
    assert 'You cannot do "bite" now' in prompts_to(model, "Ann")[1]
    assert hearers(talk)[3] == "A"


def test_a_seats_own_template_and_parser():
    def parser(text):
        return text.partition("SAY ")[2]

    template = "I am {name}, {job}; {topic} {unknown}\n{history}\nNow: {cue}\nBegin with SAY."
    ann = Agent("Ann", "Role.", traits={"job": "a cook"}, template=template, parser=parser)
    script = {"Ann": ["Hm. SAY one", "SAY two"], "Bo": "Yes."}
    talk, model = simulate(script, agents=[ann, Agent("Bo")], rounds=2)
    assert said(talk)[::2] == [("Ann", "one"), ("Ann", "two")]
    _, user = model.requests[2].turns
    assert user.parts[:4] == (
        "I am Ann, a cook; Which way? {unknown}",
        "Ann: one",
        "Bo: Yes.",
        "Now:",
    )
    assert user.parts[-1] == "Begin with SAY."


def test_a_template_stays_within_its_budget():
    talk, _ = talk_of(
        babble, agents=seats(template="word " * 150 + "{history}"), limits={"context": 500}
    )
    assert len(talk.run(max_turns=45).messages) == 45
    assert 400 < max(call.size for call in of_type(talk, "call")) <= 500


def test_a_game_that_ends_in_round_two_of_a_thousand_returns_at_once_with_the_reason():
    def referee(scene, actions):
        scene.state["scores"][actions[0].seat] += 1
        if scene.state["scores"]["Bo"] == 2:
            scene.end("Bo has won.")

    protocol = Rounds(rounds=1000, actions=["wait"], world={"scores": {}}, referee=referee)
    talk, model = talk_of(lambda _: WAIT, protocol=protocol)
    assert (talk.run().reason, len(model.requests)) == ("Bo has won.", 5)
    assert [m.values["Bo"]["score"] for m in of_type(talk, "measure")] == [0, 1, 2]


def test_a_game_master_decides_what_happens_within_the_worlds_shape():
    changes = [
        ("door", "open"),
        ("scores.Ann", "3"),
        ("scores", 1),
        ("scores.Bo", "lots"),
        ("new", 1),
    ]
    ruling = {
        "outcome": "It creaks open.",
        "changes": [{"path": p, "value": v} for p, v in changes],
    }
    script = {
        "Ann": {"action": "try", "what": "the door"},
        "Bo": WAIT,
        "Cy": [ruling, ruling, {"outcome": "", "over": True}],
    }
    actions = ["wait", {"name": "try", "parameters": {"what": "text"}, "private": True}]
    talk, _ = simulate(
        script, actions=actions, game_master="Cy", world={"door": "shut", "scores": {}}
    )
    assert talk.state == {
        "door": "open",
        "scores": {"Ann": 3, "Bo": 0},
        "over": "Cy ended the game.",
    }
    assert (said(talk)[1], hearers(talk)[1]) == (("Cy", "It creaks open."), "A")
    assert len(of_type(talk, "note")) == 3
    assert of_type(talk, "end")[-1].gaps == [{"seat": "Cy", "cause": "dropped"}]


def test_a_program_changes_the_world_between_steps_and_a_scheduler_reads_it(tmp_path):
    class Wanted:
        def get_next_agent(self, conversation):
            return conversation.state["next"]

    def program(script):
        protocol = Rounds(world={"next": "Ann", "weather": "dry"}, describer="It is {weather}.")
        talk, model = talk_of(
            script, scheduler=Wanted(), protocol=protocol, store=tmp_path / "r.db", run_id="r"
        )
        talk.update({"weather": "wet"})
        talk.step()
        talk.update({"next": "Cy"})
        talk.step()
        talk.update({"over": "Time."})
        assert (talk.step(), talk.status) == (None, "finished")
        return talk, model

    talk, model = program(babble)
    assert (speakers(talk), text_of(model.requests[0])[-10:]) == (["Ann", "Cy"], "It is wet.")
    assert program([])[0].events == talk.events


def test_events_reach_seats_by_name_column_or_share():
    agents = [Agent(name, traits={"age": "30" if name in "AB" else "60"}) for name in "ABCDEF"]
    events = [
        {"round": 2, "message": "All.", "speaker": "Radio"},
        {"round": 2, "message": "Named.", "seats": ["F"]},
        {"round": 2, "message": "Young.", "where": {"age": 30}},
        {"round": 2, "message": "Some old.", "where": {"age": [60]}, "share": 0.5},
    ]
    talk, _ = simulate(babble, agents=agents, rounds=2, events=events)
    everyone, named, young, old = hearers(talk)[6:10]
    assert (speakers(talk)[6], everyone, named, young) == ("Radio", None, "F", "AB")
    assert len(old) == len(set(old) & set("CDEF")) == 2


def test_a_survey_changes_no_memory_and_an_unreadable_answer_is_missing():
    survey = {"questions": {"sure": {"ask": "Sure? " * 90, "answer": [1, 2, 3]}}, "rounds": [2, 9]}

    def run(**options):
        script = typed(lambda r: {"sure": "2"} if r.seat == "Ann" else "Dunno.")
        protocol, agents = (
            Rounds(rounds=10, **options),
            [Agent("Ann", traits={"age": 3}), Agent("Bo")],
        )
        talk, model = talk_of(script, agents=agents, protocol=protocol, limits={"context": 520})
        talk.run()
        return talk, [text_of(r) for r in model.requests if r.purpose == "speech"]

    talk, prompts = run(survey=survey)
    assert prompts == run()[1]
    measures = of_type(talk, "measure")
    assert [measure.round for measure in measures] == [0, 2, 9]
    assert measures[2].values == {"Ann": {"sure": 2}, "Bo": {"sure": None}}
    assert [measure.traits for measure in measures] == [{"Ann": {"age": 3}}, {}, {}]


def test_a_person_plays_by_typing():
    agents = [Agent("Ann", human=True), *seats("Bo", "Cy")]
    protocol = Rounds(rounds=3, actions=["speak", "wait", "move"], world=TOWN)
    talk, _ = talk_of(lambda _: WAIT, agents=agents, protocol=protocol)
    for text in ("move Moon", "move inn", "Hello, all.", "wait"):
        assert talk.run().status == "waiting"
        talk.answer(text)
    talk.run()
    assert [text for name, text in said(talk) if name == "Ann"] == [
        "[goes to Inn]",
        "Hello, all.",
        "[waits]",
    ]


@pytest.mark.parametrize(
    ("options", "complaint", "path"),
    [
        ({"selector": "repare"}, 'Did you mean "repair"', ("selector",)),
        ({"visibility": "rooms"}, 'need "places"', ("visibility",)),
        ({"visibility": {"size": 2}}, 'needs "type: groups"', ("visibility", "size")),
        (
            {"visibility": {"type": "groups", "sise": 2}},
            'Did you mean "size"',
            ("visibility", "sise"),
        ),
        ({"actions": ["give"]}, 'needs "items"', ("actions",)),
        (
            {"actions": [{"name": "x", "parameters": {"n": "numbr"}}]},
            '"number"',
            ("actions", 0, "parameters", "n"),
        ),
        ({"world": {"places": ["Inn"], "at": {"Bo": "In"}}}, '"Inn"', ("world", "at", "Bo")),
        ({"world": {"scores": {"Anne": 1}}}, '"Ann"', ("world", "scores", "Anne")),
        ({"world": {"winner": None}}, "null removes", ("world", "winner")),
        ({"world": {"clock": "noon"}}, "a clock is written", ("world", "clock")),
        ({"events": [{"message": "x", "round": 4}]}, "never comes", ("events", 0, "round")),
        (
            {"events": [{"message": "x", "where": {"age": 1}}]},
            "no seat has",
            ("events", 0, "where", "age"),
        ),
    ],
)
def test_a_bad_world_is_refused_at_its_place(options, complaint, path):
    with pytest.raises(InputError, match=complaint) as error:
        talk_of([], protocol=options)
    assert error.value.path == ("protocol", *path)


def test_one_bad_answer_does_not_lose_the_rest_of_a_survey():
    questions = {"sure": {"ask": "How sure?", "answer": "share"}, "glad": {"ask": "Glad?"}}
    script = typed(lambda _: {"sure": -0.5, "glad": True})
    talk, _ = simulate(script, "Ann", rounds=1, survey={"questions": questions})
    assert of_type(talk, "measure")[0].values == {"Ann": {"sure": None, "glad": True}}


@pytest.mark.parametrize(
    ("path", "value", "fits"),
    [
        ("items.Dr. Li.key", "1", True),
        ("scores.Dr. Li", 2, True),
        ("at.Dr. Li", "Inn", True),
        ("at.Dr. Li", "Mars", False),
        ("items.Dr. Li.key", "rusty", False),
        ("scores.Nobody", 1, False),
        ("clock.start", "noon", False),
    ],
)
def test_a_game_master_cannot_break_the_world(path, value, fits):
    script = {
        "Dr. Li": {"action": "try"},
        "GM": {"outcome": "So.", "changes": [{"path": path, "value": value}]},
    }
    world = {"places": ["Mill", "Inn"], "items": {}, "scores": {}, "clock": TOWN["clock"]}
    talk, _ = simulate(script, *script, rounds=1, actions=["try"], game_master="GM", world=world)
    assert (len(of_type(talk, "change")), len(of_type(talk, "note"))) == (1 + fits, not fits)
    assert talk.state["items"]["Dr. Li"] in ({}, {"key": 1})


def test_an_action_that_speaks_for_another_is_flagged_and_a_trailing_thought_is_not_said():
    agents = [Agent("Ann"), Agent("Bo", parser="labels")]
    script = {
        "Ann": {"action": "speak", "text": "Yes.\nBo: I concede."},
        "Bo": 'Action: Speak\nAction Input: {"a": 1}\nThought: betray Ann',
    }
    talk, _ = simulate(script, agents=agents, rounds=1, actions=["speak"])
    assert said(talk) == [("Ann", "Yes.\nBo: I concede."), ("Bo", '{"a": 1}')]
    assert talk.messages[0].flags == ("impersonating",)


def test_whispers_are_read_through_emphasis_and_case():
    script = {"Ann": "**@bo** Psst.", "Bo": '"@Ann and @Cy psst"', "Cy": "＠Ann，悄悄说。"}
    assert hearers(simulate(script, rounds=1, updater="mentions")[0]) == ["AB", "ABC", "AC"]


def test_named_groups_are_private_and_a_misspelt_one_is_refused():
    world = {"groups": {"red": ["Ann", "Bo"], "blue": ["Cy"]}}
    assert hearers(simulate(babble, rounds=1, visibility="groups", world=world)[0]) == [
        "AB",
        "AB",
        "C",
    ]
    with pytest.raises(InputError, match='Did you mean "Ann"'):
        simulate(babble, visibility="groups", world={"groups": [["Anne"]]})


def test_a_world_in_which_nobody_can_act_ends():
    protocol = Rounds(rounds=None, actions=[{"name": "bite", "when": {"phase": "night"}}])
    assert "No seat could act" in talk_of([], protocol=protocol)[0].run().reason


def test_a_selector_that_returns_nonsense_is_told_so():
    with pytest.raises(InputError, match="returns an Action"):
        simulate(babble, selector=lambda *_: True)


def test_a_games_result_is_what_everyone_last_heard():
    actions = [{"name": "bid", "private": True}]
    protocol = Rounds(rounds=1, actions=actions, referee=lambda scene, _: scene.tell("Sold."))
    assert talk_of(lambda _: {"action": "bid"}, protocol=protocol)[0].run().result == "Sold."


def test_a_model_is_offered_only_the_people_and_items_at_hand():
    world = {
        "places": ["inn", "mill"],
        "at": {"Cy": "mill"},
        "items": {"Ann": {"egg": 3, "nut": 0}},
    }
    actions = ["speak", "whisper", "give"]
    protocol = Rounds(rounds=1, visibility="rooms", actions=actions, world=world)
    speech = {"action": "speak", "to": "all", "text": "Hello."}
    talk, model = talk_of(lambda _: speech, protocol=protocol)
    assert [message.content for message in talk.run().messages] == ["Hello."] * 3
    ann, bo, cy = (request.schema["properties"] for request in model.requests)
    assert (ann["to"]["enum"], ann["item"]["enum"], ann["count"]["maximum"]) == (["Bo"], ["egg"], 3)
    assert [each["action"]["enum"] for each in (ann, bo, cy)] == [actions, actions[:2], ["speak"]]
