"""The commands that take a question and files, and need no scenario."""

from collections import Counter
from typing import Annotated

from typer import Argument, Option

from folkmoot.cli import flags
from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.output_checks import require_writable
from folkmoot.cli.terminal_run import TerminalRun
from folkmoot.conversation import Conversation
from folkmoot.scenario import from_data
from folkmoot.seats.agent import LONGEST_NAME
from folkmoot.store import default_path
from folkmoot.text.names import fold
from folkmoot.voting.counting import METHODS


def ask(
    question: Annotated[str, Argument(metavar="QUESTION")],
    models: Annotated[
        list[str], Option("--model", metavar="MODEL", help="A member. Give it once for each.")
    ],
    method: Annotated[
        str,
        Option("--method", metavar="METHOD", help=f"How to vote: {', '.join(METHODS)}."),
    ] = "plurality",
    seed: flags.Seed = None,
    out: flags.ResultFile = None,
    json: flags.Json = False,
) -> int:
    display = DisplayOptions(json, out=out)
    require_writable(out, default_path())
    scenario = from_data(
        {
            "topic": question,
            "agents": _members(models),
            "protocol": {"type": "parliament", "method": method},
        }
    )
    talk = Conversation.from_file(scenario, seed=seed, store=default_path())
    return TerminalRun(talk, display).run()


def _members(models: list[str]) -> list[dict[str, str]]:
    """Each is named after its model, and numbered if the model sits more than once."""
    names = [model.strip()[-(LONGEST_NAME - 10) :] for model in models]
    seats, seen, members = Counter(map(fold, names)), Counter[str](), []
    for name, model in zip(names, models, strict=True):
        seen[fold(name)] += 1
        number = f" ({seen[fold(name)]})" if seats[fold(name)] > 1 else ""
        members.append({"name": name + number, "model": model})
    return members
