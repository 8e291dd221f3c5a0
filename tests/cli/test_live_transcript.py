import asyncio
import io
import re

import pytest
from fake_service import Say, failure
from rich.cells import cell_len

from folkmoot.cli.live_transcript import LiveTranscript
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.screen import Screen
from folkmoot.cli.transcript import TranscriptPrinter
from folkmoot.core.events import Call, Message, Note, Pass, Question, Response, Retry, Start, Token
from folkmoot.core.passages import Citation
from folkmoot.core.usage import Usage
from folkmoot.report.view import View

HOSTILE = "[red]x[/] :smile: \x1b[2J \x1b]0;title\x07 a\rb \u202eevil \x9b1m"
SPELT = r"[red]x[/] :smile: \x1b[2J \x1b]0;title\x07 a\rb \u202eevil \x9b1m"


def shown(*events, players=(), verbose=False):
    """What the live transcript prints after its heading."""
    out = io.StringIO()
    start = Start(topic="T", agents=("Ada", "Bo", "You"))
    live = LiveTranscript(TranscriptPrinter(Screen(out), View([start])), players, verbose=verbose)
    heading = out.tell()
    for event in events:
        live.take(event)
    return out.getvalue()[heading:]


def token(key, seat, text, first=False, audience=None):
    return Token(key=key, seat=seat, text=text, first=first, audience=audience)


def said(key, speaker, content, **fields):
    return Message(key=key, speaker=speaker, content=content, **fields)


def test_text_is_shown_before_its_message_is_stored():
    assert shown(token("1#0", "Ada", "Hel", True), token("1#0", "Ada", "lo")) == "\nAda\n  Hello"


def test_simultaneous_speakers_come_out_whole_and_in_order():
    assert shown(
        token("1#1", "Bo", "Two ", True),
        token("1#0", "Ada", "One ", True),
        token("1#1", "Bo", "more"),
        Note(text="Careful.", warning=True),
        token("1#0", "Ada", "thing."),
        said("1#0", "Ada", "One thing."),
        token("1#1", "Bo", " words."),
    ) == ("\nAda\n  One thing.\n\n* Warning: Careful.\n\nBo\n  Two more words.")


def test_a_later_branch_waits_for_the_earlier_one():
    assert shown(
        token("1.1.1#0", "Bo", "Two.", True),
        said("1.0.1#0", "Ada", "One."),
        said("1.1.1#0", "Bo", "Two."),
    ) == ("\nAda\n  One.\n\nBo\n  Two.\n")


def test_text_that_is_voided_is_marked_or_never_shown():
    text = shown(
        token("1#0", "Ada", "Lost", True),
        token("1#1", "Bo", "Unseen", True),
        token("1#0", "Ada", "Kept", True),
        token("1#1", "Bo", "Fresh", True),
        said("1#0", "Ada", "Kept."),
    )
    assert text == "\nAda\n  Lost\n  [not kept; asked again]\n\nAda\n  Kept.\n\nBo\n  Fresh"


def test_a_whole_reply_is_not_blamed_on_the_next_request():
    call = Call(
        key="1#0",
        seat="Ada",
        step=0,
        purpose="speech",
        model="m",
        text="Too long.",
        usage=Usage(),
        estimate=9,
        size=9,
    )
    retry = Retry(key="1#0", seat="Ada", model="m", reason="Overloaded.", wait=0)
    assert "[not kept; asked again]" in shown(token("1#0", "Ada", "Too long.", True), call, retry)


def test_text_that_a_failed_request_lost_says_so():
    retry = Retry(key="1#0", seat="Ada", model="m", reason="Overloaded.", wait=0)
    assert "[not kept; the request failed]" in shown(token("1#0", "Ada", "Lost", True), retry)


def test_a_message_that_differs_from_its_stream_is_printed_as_stored():
    text = shown(token("1#0", "Ada", "Draft", True), said("1#0", "Ada", "Final."))
    assert text == "\nAda\n  Draft\n  [recorded as follows]\n\nAda\n  Final.\n"


def test_a_speech_that_ends_in_a_pass_is_marked():
    passed = Pass(key="1#0", op="ask", seat="Ada", cause="refused", reason="Filtered.")
    text = shown(token("1#0", "Ada", "Half", True), passed)
    assert text == "\nAda\n  Half\n  [not kept]\n\n* Ada passes. Filtered.\n"


def test_whispers_flags_and_citations_are_marked():
    cited = (Citation("S1", "verified", document="a.md"), Citation("S9", "unknown"))
    whisper = said(
        "1#0", "Ada", "Psst.", audience=("Bo", "Ada"), flags=("breach",), citations=cited
    )
    assert shown(whisper).splitlines()[1:] == [
        "Ada (whispers to Bo)",
        "  Psst.",
        "  [breach of a speaking rule]",
        "  [Ada/S1 verified: a.md]",
        "  [Ada/S9 unknown]",
    ]


@pytest.mark.parametrize(("wait", "verbose", "told"), [(1, False, 0), (9, False, 1), (1, True, 1)])
def test_only_a_long_wait_gets_a_notice_unless_verbose(wait, verbose, told):
    retry = Retry(key="1#0", seat="Ada", model="m", reason="Overloaded.", wait=wait)
    assert shown(retry, verbose=verbose).count("Overloaded.") == told


def test_a_player_sees_only_what_their_seat_hears():
    secret = ("Ada", "Bo")
    assert shown(
        token("1#0", "Ada", "Secret", True, secret),
        said("1#0", "Ada", "Secret", audience=secret),
        Pass(key="2#0", seat="Bo", audience=("Bo",), cause="empty", reason="Secret"),
        Note(key="3", text="Secret", warning=True),
        said("4#0", "Bo", "Open."),
        players=["You"],
        verbose=True,
    ) == ("\nBo\n  Open.\n")


def test_a_blind_round_is_blind_to_the_player_until_they_answer():
    asked = {"key": "1#1", "seat": "You", "step": 0}
    round_ = [
        Question(**asked, cue="?"),
        token("1#0", "Ada", "First.", True),
        said("1#0", "Ada", "First."),
    ]
    assert shown(*round_, players=["You"]) == ""
    assert shown(*round_, Response(**asked, text="Me."), players=["You"]) == "\nAda\n  First.\n"


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_wrapping_does_not_depend_on_how_the_text_arrives(monkeypatch, size):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "25")
    text, out = (
        "Several short words wrap.\r\n\n  - 公交车应该免费吗？我认为应该。\n" + "x" * 30,
        io.StringIO(),
    )
    paragraph = Paragraph(Screen(out))
    for at in range(0, len(text), size):
        paragraph.write(text[at : at + size])
    paragraph.close()
    lines = out.getvalue().splitlines()
    assert lines[:5] == [
        "  Several short words",
        "  wrap.",
        "",
        "    - 公交车应该免费吗？",
        "  我认为应该。",
    ]
    assert max(map(cell_len, lines)) == 24


@pytest.mark.parametrize("flags", [[], ["--no-stream"]])
def test_a_piped_run_is_plain_and_ends_with_result_and_usage(cli, scenario, service, flags):
    service.script = [Say("A first idea.", usage=(100, 5)), Say("Cut sh", "length", usage=(50, 5))]
    out = cli("run", scenario(protocol={"rounds": 1}), *flags).out
    assert "\nAda\n  A first idea.\n\nBo\n  Cut sh\n  [truncated by max_tokens]\n" in out
    gap = "Incomplete: The words of Bo were cut short by max_tokens."
    assert f"{gap}\n\nResult, by Bo: the last message, above.\n\nFinished" in out
    assert re.search(r"\n2 calls, 150 tokens in.*unknown", out)
    assert "\x1b" not in out
    assert all(bool(body.get("stream")) != bool(flags) for body in service.requests)


def test_each_speaker_has_a_colour_on_a_terminal(cli, scenario, service, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    labels = re.findall(r"\x1b\[([\d;]+)m(Ada|Bo)\x1b", cli("run", scenario()).out)
    assert len(labels) == 4
    assert len(set(labels)) == len(dict(labels)) == 2


def test_a_concurrent_round_reads_the_same_streamed_or_not(cli, scenario, service, echo):
    async def last_seat_first(body):
        await asyncio.sleep(0.1 * ("You are Ada" in body["messages"][0]["content"]))
        return f"{echo(body)} and some more words"

    service.script = last_seat_first
    file = scenario("Ada", "Bo", "Cy", protocol={"rounds": 2, "order": "concurrent"})
    streamed, whole = (cli("run", file, *flags).out for flags in ([], ["--no-stream"]))
    assert streamed.splitlines()[2:-2] == whole.splitlines()[2:-2]


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_markup_and_escape_codes_are_text_everywhere(cli, scenario, service, monkeypatch, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("COLUMNS", "200")
    service.script = [HOSTILE, failure(401, "invalid_api_key", HOSTILE)]
    file = scenario("[b]Ada\u202e", "Bo", topic=HOSTILE)
    outcomes = [
        cli("run", file, "-v"),
        cli("show", "last"),
        cli("show", "last", "--prompt", 3),
        cli("runs"),
        cli("show", HOSTILE),
        cli("show", "last", "--as", HOSTILE),
        cli("run", HOSTILE),
    ]
    for outcome in [*outcomes, cli("show", "last", "--json"), cli(HOSTILE), cli("check", file)]:
        text = re.sub(r"\x1b\[[\d;]*m", "", outcome.out + outcome.err)
        assert not set(text) & set("\x1b\x07\r\u202e\x9b")
    assert all(SPELT in outcome.out + outcome.err for outcome in outcomes)


def test_a_person_is_told_their_seat_before_their_turn(cli, service, scenario, tmp_path):
    (tmp_path / "mine.txt").write_text("Oolong.")
    you = {"name": "You", "human": True, "role": "You sell honey.", "documents": "mine.txt"}
    shown = cli("run", scenario(you, {"name": "Bo", "role": "You bluff."}, rules=["Be kind."])).out
    assert all(told in shown for told in ("You sell honey.", "Be kind.", "Your documents:"))
    assert "You bluff." not in shown
