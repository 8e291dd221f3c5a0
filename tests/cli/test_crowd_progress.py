import csv
import io
import re

import pytest

from folkmoot.cli.screen import Screen

CROWD = {"name": "R{n}", "count": 31}


def progress(outcome):
    """The last line of each stage, since a slow computer prints some on the way."""
    return dict(re.findall(r"^(Round \d|So far): (.*?);", outcome.out, re.M))


def test_a_crowd_is_counted_by_round_and_not_streamed(cli, service, scenario, echo):
    service.script = lambda body: "" if "You are R7." in str(body) else echo(body)
    done = cli("run", scenario(CROWD, protocol={"rounds": 2, "order": "concurrent"}))
    assert progress(done) == dict.fromkeys(["Round 1", "Round 2"], "30 answered, 1 passed")
    assert (done.out.count("R7 passes"), "\nR1\n" in done.out) == (1, False)
    assert "Read them with: folkmoot show" in done.out
    assert not any(seen.body.get("stream") for seen in service.seen)


def test_a_resumed_crowd_counts_on_and_verbose_shows_the_messages(cli, service, scenario):
    cli("run", scenario(CROWD), "--max-turns", 33)
    assert progress(cli("resume", "last", "--max-turns", 2)) == {"Round 2": "4 answered, 0 passed"}
    assert "\nR5\n" in cli("resume", "last", "--max-turns", 1, "-v").out


def test_rounds_are_not_guessed_where_only_some_seats_speak(cli, service, scenario):
    assert [*progress(cli("run", scenario(CROWD, protocol={"sample": 0.1})))] == ["So far"]


def test_on_a_terminal_a_status_gives_way_to_the_next_line():
    screen = Screen(out := io.StringIO())
    screen.is_terminal = True
    screen.status("one")
    screen.line("two")
    assert out.getvalue() == "one\r   \rtwo\n"


def test_measures_are_summed_up_and_exported_and_changes_are_a_detail(cli, own_protocol, service):
    lines = "await floor.update({'rain': 1})", "await floor.measure(1, {'Ada': {'wet': True}})"
    done = cli("run", own_protocol(*lines))
    assert ("After round 1, wet: 100% yes." in done.out, "rain" in done.out) == (True, False)
    assert 'The world changes: {"rain": 1}' in cli("show", "last", "-v").out
    [row] = csv.DictReader(io.StringIO(cli("export", "last", "--format", "csv", "--measures").out))
    assert (row["round"], row["seat"], row["question"], row["value"]) == ("1", "Ada", "wet", "true")


@pytest.mark.parametrize("flags", [(), ("--format", "html"), ("--as", "Ada")])
def test_measures_that_cannot_be_exported_are_refused(cli, service, scenario, flags):
    cli("run", scenario())
    refused = cli("export", "last", "--measures", *flags)
    assert (refused.status, "no measures" in refused.err) == (2, not flags)
