"""A stored run goes on under a newer revision of its protocol."""

import pytest
from stagehand import babble, of_type, said, talk_of, text_of

from folkmoot import RunError


def revised(protocol, revision):
    async def conduct(floor):
        return await protocol(floor)

    conduct.revision = revision
    return conduct


async def old(floor):
    await floor.ask("Ann")
    await floor.ask("Bo", audience=["Ann"])
    await floor.ask("Cy")
    await floor.ask("Ann")


async def new(floor):
    await floor.ask("Ann")
    await floor.ask_all(["Cy", "Bo"])
    return await floor.ask("Ann", "Sum up.")


@pytest.fixture
def reopened(tmp_path):
    def reopen(protocol, revision):
        kept = {"store": tmp_path / "runs.db", "run_id": "r"}
        return talk_of(babble, protocol=revised(protocol, revision), **kept)

    return reopen


def begun(reopened, turns, protocol=old):
    with reopened(protocol, 1)[0] as talk:
        talk.run(max_turns=turns)
        return said(talk)


def test_what_was_said_stays_in_the_transcript_and_the_views_and_the_run_goes_on(reopened):
    before = begun(reopened, 3)
    talk, model = reopened(new, 2)
    assert talk.run().status == "finished"
    assert said(talk)[:3] == before
    assert [request.seat for request in model.requests] == ["Cy", "Bo", "Ann"]
    assert all(words in text_of(model.requests[-1]) for _, words in before)
    assert before[1][1] not in text_of(model.requests[0])
    (note,) = of_type(talk, "note")
    assert "revision 2" in note.text


def test_a_later_resume_parts_at_the_same_place_and_pays_for_nothing_twice(reopened):
    begun(reopened, 3)
    with reopened(new, 2)[0] as first:
        first.run(max_turns=3)
        so_far = said(first)
    talk, model = reopened(new, 2)
    talk.run()
    assert (said(talk)[:5], len(model.requests), len(of_type(talk, "note"))) == (so_far, 1, 1)


def test_a_log_that_still_matches_needs_no_note(reopened):
    begun(reopened, 1)
    talk, model = reopened(new, 2)
    assert (len(talk.run().messages), len(model.requests), of_type(talk, "note")) == (4, 3, [])


def test_a_finished_run_stays_as_it_is(reopened):
    before = begun(reopened, None)
    talk, model = reopened(new, 2)
    result = talk.run()
    assert (said(talk), result.result, model.requests) == (before, before[-1][1], [])


def test_a_protocol_that_now_ends_sooner_keeps_the_rest(reopened):
    async def shorter(floor):
        await floor.ask("Ann")

    before = begun(reopened, 3)
    talk, _ = reopened(shorter, 2)
    assert (talk.run().status, said(talk)) == ("finished", before)


def test_outside_work_is_not_done_again(reopened):
    sent = []

    def notifying(first):
        async def protocol(floor):
            await floor.ask(first)
            await floor.record("notice", lambda: sent.append(first))
            await floor.ask("Cy")
            await floor.ask("Cy")

        return protocol

    begun(reopened, 2, notifying("Ann"))
    assert reopened(notifying("Bo"), 2)[0].run().status == "finished"
    assert sent == ["Ann"]


def test_a_change_with_no_new_revision_is_still_refused(reopened):
    begun(reopened, 3)
    with pytest.raises(RunError, match="the log has Bo, and now it is Cy"):
        reopened(new, 1)[0].run()


def test_an_older_revision_is_refused(reopened):
    with reopened(new, 2)[0] as talk:
        talk.step()
    with pytest.raises(RunError, match="older revision 1"):
        reopened(old, 1)


def test_ballots_are_never_counted_for_another_question(reopened):
    def voting(*questions):
        async def protocol(floor):
            for question in questions:
                tally = await floor.vote(["yes", "no"], question)
                await floor.ask("Ann")
            return tally.question

        return protocol

    begun(reopened, 1, voting("Lunch?", "Spend the reserve?"))
    talk, model = reopened(voting("Spend the reserve?"), 2)
    assert talk.run().result == "Spend the reserve?"
    assert sum("Spend the reserve?" in text_of(request) for request in model.requests) == 3


def test_a_vote_on_the_same_question_stands(reopened):
    async def protocol(floor):
        await floor.vote(["yes", "no"], "Lunch?")
        await floor.update({"voted": True})
        await floor.tell("Noted.")
        await floor.ask_all(["Ann", "Bo"])

    begun(reopened, 1, protocol)
    talk, model = reopened(protocol, 2)
    talk.run()
    assert ([request.seat for request in model.requests], of_type(talk, "note")) == (["Bo"], [])


def test_a_whisper_does_not_stand_in_for_a_public_speech(reopened):
    async def public(floor):
        await floor.ask("Ann")
        await floor.ask("Bo")

    begun(reopened, 2)
    said = reopened(public, 2)[0].run().messages
    assert [message.audience for message in said] == [None, ("Ann", "Bo"), None]
