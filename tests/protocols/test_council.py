import pytest
from councillors import BID, MOVE, OPTIONS, SPLIT, STAY, council, section
from stagehand import babble, of_type, prompts_to, seats, talk_of, text_of

from folkmoot import Agent, InputError
from folkmoot.memo.vote_claims import without_counts
from folkmoot.report import to_markdown, to_memo

A, B, C = [STAY, MOVE, SPLIT], [MOVE, SPLIT, STAY], [SPLIT, STAY, MOVE]


def test_the_memo_has_every_part_and_the_count_from_code():
    talk, _ = council([A, A, B, A, C], dissent="It is far cheaper.")
    memo, (tally,) = talk.run().result, of_type(talk, "tally")
    assert (tally.winner, tally.counts) == (STAY, {STAY: 2, MOVE: 1, SPLIT: 0})
    assert f"**{STAY}**" in section(memo, "Recommendation")
    assert "divided: 3 of 5 members" in memo
    assert f"| {MOVE} | 1 | 1 | 1–4 |" in section(memo, "The vote")
    assert f"| {SPLIT} | 1 | 0 | 2–3 |" in section(memo, "The vote")
    assert all(f"### {each}" in section(memo, "The case for each option") for each in OPTIONS)
    assert section(memo, "Dissent").count("> It is far cheaper.") == 2
    assert "Memo of" in section(memo, "What would change the decision")
    assert "Memo of" in section(memo, "What is missing")
    assert "No source is cited" in section(memo, "Sources")


@pytest.mark.parametrize(
    ("rankings", "verdict"),
    [
        ([A, A, A], "unanimous: 3 of 3"),
        ([A, A, None], "Not every member voted. Of those who did, 2 of 2"),
        ([A, A, [MOVE, STAY, SPLIT], [MOVE, STAY, SPLIT], C], "deeply divided: only 2 of 5"),
    ],
)
def test_it_says_how_divided_the_council_was(rankings, verdict):
    result = council(rankings)[0].run()
    assert verdict in result.result
    assert bool(result.gaps) == (None in rankings)


@pytest.mark.parametrize("casting", [STAY, MOVE])
def test_a_tie_goes_to_the_chairs_casting_vote_and_says_so(casting):
    pair = [STAY, MOVE]
    talk, _ = council([pair, pair[::-1]] * 2, pair, casting=casting)
    memo, (tally,) = talk.run().result, of_type(talk, "tally")
    assert (tally.winner, tally.outcome, set(tally.counts.values())) == (casting, "tie broken", {2})
    assert "casting vote decided" in section(memo, "Recommendation")


def test_members_assess_blind_and_answer_once_having_heard_all():
    talk, model = council([A, A, B])
    talk.run()
    speeches = [m for m in talk.messages if m.origin == "seat" and m.speaker != "Chair"]
    assert [m.speaker for m in speeches] == ["Member 1", "Member 2", "Member 3"] * 2
    assess, answer = prompts_to(model, "Member 3", "speech")
    assert "Buyer" in assess
    assert not [m for m in speeches if m.content in assess]
    assert [m for m in speeches if m.content in answer] == speeches[:3]


def test_no_ballot_is_shown_to_a_seat_or_named_in_a_report():
    talk, model = council([A, A, B], dissent="As Buyer, I prefer the move. I (Member 3) say so.")
    memo, (tally,) = talk.run().result, of_type(talk, "tally")
    assert tally.ballots is None
    assert not [r for r in model.requests if '"ranking": [' in text_of(r)]
    assert "I prefer the move." in memo
    assert not [each for each in ("Member 3", "Buyer") if each in section(memo, "Dissent")]
    assert len({len(prompts_to(model, f"Member {number}")) for number in (1, 2, 3)}) == 1
    assert to_markdown(talk.events).count("I prefer the move.") == 1


@pytest.mark.parametrize(
    "written",
    [
        "Buyer:\n\nIt is cheaper.",
        "**Buyer (the firm):** It is cheaper.",
        "Speaking as the council's buyer, it is cheaper.",
        "I am the Buyer. It is cheaper.",
        "It is cheaper.\n\n— The Buyer",
        "It is cheaper.\n\nMember 3",
    ],
)
def test_a_dissent_does_not_give_away_its_authors_job(written):
    memo = council([A, A, B], dissent=written)[0].run().result
    assert section(memo, "Dissent").strip().endswith("first:\n\n> It is cheaper.")


def test_the_chairs_name_labels_nothing_in_the_memo():
    memo = council([A, A, B], memo="Chair,\n\nIt is near.\n\nChair: It is quick.")[0].run().result
    assert section(memo, "What is missing").split() == ["It", "is", "near.", "It", "is", "quick."]


def test_quotations_are_checked_against_the_files():
    text = 'They ask "0.36 euros a carton" [S1], and "they deliver every single day" [S1].'
    keys = {"documents": [{"texts": {"bid.txt": BID}}]}
    talk, _ = council([A, A, B], keys=keys, memo=text, dissent=text)
    for memo in (talk.run().result, to_memo(talk.events).decode()):
        assert '"0.36 euros a carton" [1]' in section(memo, "Dissent")
        assert '"0.36 euros a carton" [1]' in section(memo, "Recommendation")
        assert "every single day" not in memo
        assert "1. bid.txt, line 1" in section(memo, "Sources")


def test_the_members_evidence_is_listed_though_the_chair_quotes_nothing():
    keys = {"documents": [{"texts": {"bid.txt": BID}}]}
    speech = 'It is not "under 21 days" [S1], and is "free" [S1].'
    memo = council([A, A, B], keys=keys, speech=speech)[0].run().result
    evidence = section(memo, "The evidence that the members quoted")
    assert evidence.strip() == "- “Its lead time is not under 21 days.” [1]"
    assert "1. bid.txt, line 1" in section(memo, "Sources")


def test_the_chairs_own_account_of_the_vote_is_left_out():
    memo = council([A, A, B], memo="The council voted 5 to 0. Acme is close by.")[0].run().result
    assert "5 to 0" not in memo
    assert "Acme is close by." in memo


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The council was unanimous.", False),
        ("Four of five members voted for it.", False),
        ("The vote was 4-1.", False),
        ("Four of five members preferred it.", False),
        ("It won by a wide margin, 4 to 1.", False),
        ("All five advisers backed Acme.", False),
        ("Acme won four of the five first-place rankings.", False),
        ("委员会以3比0通过。全体委员一致赞成。", False),
        ("It wins if delivery takes 3 to 5 days.", True),
        ("Two of three bids are late.", True),
        ("评议会以4比1的表决结果通过。", False),
        ("The council voted 7 to 2 in May [S1].", True),
        ("Lowering the voting age from 18 to 16 adds voters.", True),
        ("Deliveries take 3 to 5 days, the council heard.", True),
    ],
)
def test_what_counts_as_an_account_of_the_vote(text, kept):
    assert without_counts(text) == (text if kept else "")


@pytest.mark.parametrize(
    ("topic", "options"),
    [
        ("Should we move?", ["Yes, move", "No, do not move", SPLIT]),
        ("Prices rose.\nshould I move or not?", ["Yes, move", "No, do not move", SPLIT]),
        ("Is the lease worth renewing?", ["Yes", "No", SPLIT]),
        ("我们是否应该更换供应商", ["应该更换供应商", "不应该更换供应商", SPLIT]),
        ("这份租约值得续签吗？", ["是", "否", SPLIT]),
        ("Should we stay or move?", OPTIONS),
        ("Should we not move?", OPTIONS),
        ("Can you pick a supplier?", OPTIONS),
        ("Should we move? If so, where to?", OPTIONS),
        ("我们要不要换，还是再等等？", OPTIONS),
    ],
)
def test_a_question_that_takes_yes_or_no_always_has_both(topic, options):
    talk, _ = council([A, A, A], topic=topic)
    assert talk.step().metadata["options"] == options


def test_options_that_are_all_the_same_stop_the_run_before_any_member_speaks():
    talk, model = council([A, A, A], drawn={"options": ["Stay.", "stay"]})
    assert talk.run().status == "failed"
    assert {request.seat for request in model.requests} == {"Chair"}


def test_a_message_that_was_added_is_part_of_the_question():
    talk, _ = council([A, A, A])
    talk.add_message("Acme has withdrawn.")
    for memo in (talk.run().result, to_memo(talk.events).decode()):
        assert "> Acme has withdrawn." in section(memo, "The question")


@pytest.mark.parametrize("reply", ["", "I'm sorry, but I can't help with that."])
def test_a_part_of_the_memo_that_is_not_written_stops_the_run(reply):
    result = council([A, A, A], memo=reply)[0].run()
    assert (result.status, result.result) == ("failed", None)


def test_members_with_roles_keep_them_and_given_options_are_not_drawn_up():
    talk, model = talk_of(babble, protocol={"type": "council", "options": OPTIONS})
    assert talk.run().status == "finished"
    assert set(of_type(talk, "tally")[0].counts) == set(OPTIONS)
    assert not [
        r for r in model.requests if r.seat == "Chair" and r.schema and r.purpose != "choice"
    ]


def test_a_follow_up_goes_to_those_who_sat_with_their_viewpoints_and_the_memo():
    talk, model = council([A, A, B])
    talk.run()
    talk.send("And in winter?")
    asked = [request for request in model.requests if request.purpose == "follow-up"]
    assert [request.seat for request in asked] == ["Member 1", "Member 2", "Member 3", "Chair"]
    assert "this council's Buyer" in asked[2].turns[-1].text
    memo = to_memo(talk.events).decode()
    assert f"**{STAY}**" in memo
    assert "### And in winter?\n\nFollow-Up of" in section(memo, "Follow-up questions")


def test_a_chinese_question_gets_a_chinese_memo():
    words = dict.fromkeys(("memo", "dissent"), "价格更低。")
    pair = ["不应该换供应商", "应该换供应商"]
    keys = {"documents": [{"texts": {"报价": "新供应商每箱报价三元。"}}]}
    talk, _ = council([pair, pair, pair[::-1]], pair, topic="要换供应商吗？", keys=keys, **words)
    memo = talk.run().result
    assert "投票的 3 名成员中有 2 名" in section(memo, "建议")
    assert "> 价格更低。" in section(memo, "不同意见")


@pytest.mark.parametrize(
    ("agents", "keys", "cause"),
    [
        (seats("Ann"), {}, "2 to 12 members"),
        (seats(), {"options": ["Go", "go!"]}, "each given once"),
        (seats(), {"options": ["Go"]}, "two options"),
        (seats(), {"chair": "An"}, "Ann"),
        ([*seats(), Agent("Chair", absent=True)], {}, "needs a chair"),
    ],
)
def test_bad_keys_are_refused(agents, keys, cause):
    with pytest.raises(InputError, match=cause):
        talk_of(babble, agents=agents, protocol={"type": "council", **keys})


@pytest.mark.parametrize(
    ("protocol", "seat"),
    [("council", "Chair"), ({"type": "team", "recruit": "experts", "size": 4}, "Expert 1")],
)
def test_an_added_seat_has_the_shared_documents(protocol, seat):
    talk, model = talk_of(babble, protocol=protocol, documents=[{"texts": {"bid": BID}}])
    talk.run()
    assert BID in prompts_to(model, seat)[0]
