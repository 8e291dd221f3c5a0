import io
import json
from pathlib import Path

import docx
import pytest
from councillors import BID
from fake_service import wire_server
from stagehand import answer_for

QUESTION = "Should we move to the new supplier?"
DECIDE = ("decide", QUESTION, "--model", "openai:fake")


@pytest.fixture
def echo():
    def reply(body):
        answer = answer_for(body)
        return f'{answer} It is "0.36 euros a carton" [S1].' if isinstance(answer, str) else answer

    return reply


@pytest.fixture
def bids():
    Path("bids").mkdir()
    Path("bids/nordpak.txt").write_text(BID)
    return "bids"


def words_in(file):
    if file.endswith("docx"):
        return "\n".join(paragraph.text for paragraph in docx.Document(file).paragraphs)
    return Path(file).read_text()


def pipe(monkeypatch, data):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize("out", ["memo.md", "memo.html", "MEMO.docx"])
def test_a_question_and_files_give_a_memo(cli, service, bids, out):
    done = cli("decide", QUESTION, bids, "--model", "openai:fake", "--out", out, "--json")
    (tally,), memo = done.of("tally"), words_in(out)
    assert (done.status, done.of("end")[-1]["gaps"]) == (0, [])
    assert all(each in memo for each in (QUESTION, tally["winner"], "nordpak.txt, line 1"))
    assert cli("export", "last", "--memo", "--out", f"again-{out}").status == 0
    assert words_in(f"again-{out}") == memo
    assert cli("replay", "last").status == 0


def test_no_prompt_names_a_seat_that_stays_empty(cli, service):
    assert cli(*DECIDE).status == 0
    sent = json.dumps(service.requests)
    assert ("Member 3" in sent, "Member 4" in sent) == (True, False)


def test_the_estimate_comes_first_and_is_near_the_truth(cli, service, bids):
    assert "Estimate: about" in (alone := cli(*DECIDE, bids, "--estimate")).out
    assert (alone.status, service.requests) == (0, [])
    assert "No runs yet" in cli("runs").out
    done = cli(*DECIDE, bids)
    assert done.out.startswith(alone.out)
    assert 0.6 < len(service.requests) / int(alone.out.split()[2]) < 1.4
    assert "## Recommendation" in done.out


@pytest.mark.parametrize("count", [2, 5])
def test_every_model_has_a_seat_and_the_first_chairs(cli, service, count):
    models = [f"m{number}" for number in range(count)]
    done = cli("decide", QUESTION, "--json", *(f"--model=openai:{name}" for name in models))
    calls = done.of("call")
    assert {c["model"] for c in calls if c["purpose"] == "vote"} == {f"openai:{m}" for m in models}
    assert {c["model"] for c in calls if c["seat"] == "Chair"} == {"openai:m0"}


def test_it_resumes_forks_and_takes_a_follow_up(cli, service, bids):
    out = ("--out", "bids/memo.md")
    whole = cli(*DECIDE, bids, "--seed", 1, "--json")
    assert "--out bids/memo.md" in cli(*DECIDE, bids, "--seed", 1, "--max-turns", 3, *out).out
    assert not Path(out[1]).exists()
    result = cli("resume", "last", "--json", *out).of("end")[-1]["result"]
    assert result == whole.of("end")[-1]["result"]
    asked = cli("resume", "last", "--say", "And in winter?", "--json", *out)
    assert (asked.status, asked.said[0], asked.said[-1][0]) == (
        0,
        ("user", "And in winter?"),
        "Chair",
    )
    assert "## Recommendation" in words_in(out[1])
    assert "### And in winter?" in words_in(out[1])
    assert "## Recommendation" in cli("show", "last").out
    forked = cli("fork", "last", "--at", whole.of("tally")[0]["seq"], "--json")
    assert forked.of("end")[-1]["result"] == result


@pytest.mark.parametrize("out", ["bids/memo.md", "bids/memo.html", "bids/memo.docx"])
def test_an_earlier_memo_is_no_evidence_unless_it_is_named(cli, service, bids, out):
    for _ in range(2):
        done = cli(*DECIDE, bids, "--out", out)
        assert (done.status, "Read 1 file" in done.err) == (0, True)
    assert "memo." not in json.dumps(service.requests[-1]["tools"])
    assert "Read 2 files" in cli(*DECIDE, bids, out, "--estimate").err
    assert cli(*DECIDE, bids, out, "--out", out).status == 2
    assert cli("export", "last", "--out", "bids/copy.docx").status == 0
    assert cli("resume", "last", "--say", "Why?").status == 0


def test_ask_with_files_saves_a_memo_with_its_quotations_checked(cli, service, bids):
    service.script = lambda body: (
        answer_for(body) if "response_format" in body else 'It is "free of all charge" [S1].'
    )
    cli("ask", QUESTION, bids, "--model", "openai:a", "--model", "openai:b", "--out", "a.md")
    assert "does not bear out" in words_in("a.md")
    assert "free of all charge" not in words_in("a.md")


def test_a_fork_at_the_last_message_takes_a_follow_up(cli, service, scenario):
    done = cli("run", scenario("Ada", "Bo", protocol={"type": "debate"}), "--json")
    forked = cli("fork", "last", "--at", done.of("message")[-1]["seq"], "--say", "Why?", "--json")
    assert [speaker for speaker, _ in forked.said[-3:]] == ["user", "Ada", "Bo"]
    assert forked.of("end")[0]["result"] == done.of("end")[0]["result"]


@pytest.mark.parametrize("command", ["decide", "ask"])
@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("bids/empty.txt", b"", "empty"), ("bids/broken.pdf", b"%PDF-1.7 junk", "damaged")],
)
def test_a_bad_file_is_named_before_any_call(cli, service, bids, command, name, data, cause):
    Path(name).write_bytes(data)
    for given in ([bids], [name]):
        done = cli(command, QUESTION, *given, "--model", "openai:fake")
        assert (done.status, service.requests) == (2, [])
        assert Path(name).name in done.err
        assert cause in done.err


def test_a_file_that_is_skipped_is_named_in_the_memo(cli, service, bids):
    Path("bids/empty.txt").touch()
    assert cli(*DECIDE, bids, "--skip-unreadable", "--out", "memo.md").status == 0
    assert "Incomplete" in words_in("memo.md")
    assert "empty.txt" in words_in("memo.md")
    assert str(Path.cwd()) not in words_in("memo.md")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([QUESTION, "bid"], "bid"),
        ([QUESTION, "bids", "hollow"], 'no document in "hollow"'),
        (["bids", QUESTION], "the question comes first"),
        ([" "], "the question is empty"),
        (["-", "-"], "only once"),
        ([QUESTION, "-"], "standard input is empty"),
        ([QUESTION, "--out", "memo.pdf"], "cannot save a memo as .pdf"),
        ([QUESTION, "bids", "--out", "bids/nordpak.txt"], "would overwrite"),
        ([QUESTION, "--option", "Go"], "two options"),
        ([QUESTION, "--language", "fr"], "no prompts"),
        ([QUESTION, *["--model=openai:x"] * 5], "at most 5"),
    ],
)
def test_mistakes_cost_nothing(cli, service, bids, monkeypatch, words, cause):
    Path("hollow").mkdir()
    pipe(monkeypatch, b"")
    done = cli("decide", *words, "--model", "openai:fake")
    assert (done.status, service.requests) == (2, [])
    assert cause in done.err


@pytest.mark.parametrize("command", ["decide", "ask"])
def test_standard_input_is_a_document_that_the_run_keeps(cli, service, monkeypatch, command):
    pipe(monkeypatch, BID.encode("utf-16"))
    done = cli(command, QUESTION, "-", "--model", "openai:a", "--model", "openai:b", "--json")
    cited = [each for message in done.of("message") for each in message["citations"]]
    assert {(each["document"], each["status"]) for each in cited} == {
        ("standard input", "verified")
    }
    assert cli("resume", "last", "--say", "Why?").status == 0
    assert "lead time" in json.dumps(service.requests[-1])


def test_standard_input_can_be_the_question(cli, service, monkeypatch):
    pipe(monkeypatch, "要换供应商吗？\n".encode())
    start = cli("decide", "-", "--model", "openai:fake", "--json").of("start")[0]
    assert (start["topic"], start["language"]) == ("要换供应商吗？", "zh")


def test_a_debate_saves_and_exports_a_memo(cli, service):
    assert cli("run", "judged-debate", "--model", "openai:fake", "--out", "a.docx").status == 0
    assert cli("export", "last", "--out", "b.docx").status == 0
    assert "The case for each side" in words_in("a.docx")
    assert words_in("a.docx") == words_in("b.docx")
    assert "## The case for each side" in cli("export", "last", "--memo").out
    assert cli("export", "last", "--memo", "--format", "csv").status == 2


def test_it_loses_no_turn_on_a_strict_service_that_thinks(cli, bids, monkeypatch):
    with wire_server("--strict", "--thinks", "1500", "--fixed-sampling") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        done = cli(*DECIDE, bids, "--json", "--out", "memo.docx")
    assert (done.status, done.of("pass"), done.of("end")[-1]["gaps"]) == (0, [], [])
