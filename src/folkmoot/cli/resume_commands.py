"""The commands that go on with a stored run, or go through it again."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from folkmoot.cli import flags
from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.expectations import Gate
from folkmoot.cli.files import find_run
from folkmoot.cli.output_checks import outputs_of, require_writable
from folkmoot.cli.read_commands import print_run
from folkmoot.cli.resume_hint import command
from folkmoot.cli.run_summary import print_finished
from folkmoot.cli.screen import PipeClosed
from folkmoot.cli.set_flag import settings_of
from folkmoot.cli.terminal_run import TerminalRun
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError, RunError
from folkmoot.core.events import Pass, Setup
from folkmoot.log.queries import LISTENING, open_send
from folkmoot.report.view import View
from folkmoot.scenario.overlay import Setting
from folkmoot.scenario.overriding import with_recorded_values

_Speaker = Annotated[
    str | None, Option("--as", metavar="SEAT", help="The person's seat that --say answers for.")
]


def resume(
    run: flags.Run,
    say: Annotated[
        str | None,
        Option(
            "--say",
            metavar="TEXT",
            help="Answer the open question, add a message, or ask a follow-up.",
        ),
    ] = None,
    seat: _Speaker = None,
    to: Annotated[
        int | None, Option("--to", metavar="SEQ", help="The question that --say answers.")
    ] = None,
    model: flags.Model = None,
    max_turns: flags.MaxTurns = None,
    budget: flags.Budget = None,
    changes: flags.Set = None,
    expect: flags.Expect = None,
    cache: flags.Cache = False,
    out: flags.ResultFile = None,
    no_stream: flags.NoStream = False,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    store: flags.Store = None,
    accept_changes: flags.AcceptChanges = False,
    folder: flags.Folder = None,
) -> int:
    gate = Gate(expect)
    display = DisplayOptions(
        json, not no_stream, verbose, max_turns, out, store, cache, expect or ()
    )
    addressed, limits = seat is not None or to is not None, flags.limits_of(budget)
    if addressed and say is None:
        raise InputError("--as and --to tell whose answer --say is. Add --say TEXT.")
    kept, run = find_run(run, store)
    view = View(events := kept.events(run))
    require_writable(out, kept.path, changes, events)
    with display.guarding_output():
        if (
            view.end
            and view.end.status == "finished"
            and view.end.cause not in LISTENING
            and say is None
        ):
            fork = command("fork", run, *display.store_flag)
            if changes:
                # A change is most often meant to mend a turn that was lost.
                failed = {e.key for e in events if isinstance(e, Pass) and e.cause != "declined"}
                lost = next((event for event in events if event.key in failed), None)
                raise InputError(
                    f"Run {run} has finished, so --set changes nothing. To go on with the change: "
                    f"{fork} --at {(lost or view.end).seq - 1} --set KEY=VALUE"
                )
            display.errors.line(
                f"Run {run} has finished, and is left as it is. "
                f"To ask it more, add --say TEXT. To take it another way: {fork} --at SEQ"
            )
            with suppress(PipeClosed):
                print_finished(events, view.end, display)
            return gate.status(0, events)
        settings = settings_of(changes)
        talk = Conversation.open(
            run,
            store=kept,
            model=model,
            limits=limits,
            overrides=settings,
            cache=cache,
            accept_changes=accept_changes,
            folder=folder,
            outputs=outputs_of(out),
        )
        talk.check_files()
        gate.require_possible(talk)
        terminal = TerminalRun(talk, display, known=len(talk.events))
        if say is not None and not (addressed or talk.questions):
            # The same command given again, after a failure, asks nothing twice.
            if not ((asked := open_send(events)) and asked.content == say):
                talk.add_message(say)
        elif say is not None and not talk.answer(say, seat=seat, question=to):
            display.errors.line(f"Question {to} has been answered already, and that answer stands.")
        return terminal.run(gate)


def fork(
    run: flags.Run,
    at: Annotated[
        int, Option("--at", metavar="SEQ", help="The last event to keep, as `show` numbers it.")
    ],
    say: Annotated[
        str | None, Option("--say", metavar="TEXT", help="Add a message, or with --as an answer.")
    ] = None,
    seat: _Speaker = None,
    model: flags.Model = None,
    max_turns: flags.MaxTurns = None,
    budget: flags.Budget = None,
    changes: flags.Set = None,
    cache: flags.Cache = False,
    out: flags.ResultFile = None,
    no_stream: flags.NoStream = False,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    store: flags.Store = None,
    accept_changes: flags.AcceptChanges = False,
    folder: flags.Folder = None,
) -> int:
    display = DisplayOptions(json, not no_stream, verbose, max_turns, out, store, cache)
    kept, run = find_run(run, store)
    require_writable(out, kept.path, changes, kept.events(run) if out else ())
    # The fork is stored as it is made, so a mistake found later would leave a stray run.
    if seat is not None:
        if say is None:
            raise InputError("--as tells whose answer --say is. Add --say TEXT.")
        if not View(kept.events(run)[: max(at, 1)], seat).questions:
            raise InputError(
                f"{seat} has no open question at event {at}. Fork at the question, "
                "or leave out --as to add a message."
            )
    elif say is not None and not say.strip():
        raise InputError("--say needs some text.")
    limits, settings = flags.limits_of(budget), settings_of(changes)
    opened = partial(Conversation.open, run, store=kept, cache=cache, folder=folder)
    opened = partial(opened, accept_changes=accept_changes, outputs=outputs_of(out))
    with display.guarding_output():
        if settings:
            # All at once, since a limit on cost may need the price that a setting gives.
            caps = [Setting(f"limits.{key}", cap, f"--budget {key}") for key, cap in limits.items()]
            talk = opened().fork(at, model=model, overrides=[*caps, *settings])
        else:
            talk = opened(model=model, limits=limits).fork(at)
        terminal = TerminalRun(talk, display, known=len(talk.events), copied=True)
        if say is not None and seat is not None:
            talk.answer(say, seat=seat)
        elif say is not None:
            talk.add_message(say)
        return terminal.run()


def replay(
    run: flags.Run,
    scenario: Annotated[
        Path | None,
        Option("--scenario", metavar="FILE", help="Rerun this in place of the run's own."),
    ] = None,
    json: flags.Json = False,
    store: flags.Store = None,
    folder: flags.Folder = None,
) -> int:
    display = DisplayOptions(json, store=store)
    kept, run = find_run(run, store)
    view = View(kept.events(run))
    with display.guarding_output():
        try:
            if scenario is None:
                talk = Conversation.open(run, store=kept, folder=folder, outputs=outputs_of())
            else:
                setups = [event for event in view.events if isinstance(event, Setup)]
                edited = with_recorded_values(scenario, setups[-1] if setups else None)
                talk = Conversation.from_file(edited, store=kept, run_id=run)
            difference = talk.replay()
        except RunError as error:
            difference = str(error)
    # The verdict is the point of a replay, and stands even if nobody reads the rest.
    with suppress(PipeClosed):
        print_run(view, kept.lines(run), display)
    if difference:
        display.errors.line(f"The replay differs. {difference}", "red")
        return 1
    display.errors.line("The replay matches the log. No request was made.", "green")
    return 0
