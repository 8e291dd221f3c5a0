"""Agents, a protocol and a log, put together."""

import asyncio
import copy
import logging
import os
import secrets
import weakref
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import asdict
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from folkmoot.conversation.assembly import assemble
from folkmoot.conversation.chat_binding import ChatBinding
from folkmoot.conversation.log_binding import LogBinding
from folkmoot.conversation.recaps import stored_log
from folkmoot.conversation.result import Result, result_at
from folkmoot.conversation.sending import add, checked_key, send
from folkmoot.core.arguments import checked_json
from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError, RunError
from folkmoot.core.events import Audience, Change, End, Event, Message, Post, Question, Status
from folkmoot.core.merge_patch import patched
from folkmoot.core.suspension import Suspension
from folkmoot.core.usage import Usage
from folkmoot.engine.endings import OnOutage
from folkmoot.engine.protocol_task import Procedure
from folkmoot.engine.run import Mode, Run
from folkmoot.log.fork import forked, only_ends_after, worked_after
from folkmoot.log.inner_logs import log_behind
from folkmoot.log.queries import open_questions, question_for
from folkmoot.protocols import Chat
from folkmoot.runtime.loop import at_once, block_on, current_loop, engine_loop, on_engine
from folkmoot.runtime.stream import Feed
from folkmoot.seats.agent import Agent, ModelChoice, checked_name
from folkmoot.seats.snapshots import Snapshot
from folkmoot.store import StoreLike, default_path, open_store

if TYPE_CHECKING:
    from folkmoot.scenario import Scenario
    from folkmoot.scenario.overriding import Overrides

PathLike = str | os.PathLike[str]
_log = logging.getLogger("folkmoot")


class Conversation:
    """A conversation among agents, run under a protocol.

    No model is called until you ask for a turn, and nothing needs closing.

    Args:
        agents: The participants. Each fills one seat.
        topic: The question or task.
        model: For the agents that name none: `provider:name`, a mapping or a Model.
        protocol: The procedure: a bundled protocol, its name or its keys, or your own async
            function of a `Floor`. By default the agents take turns.
        scheduler: In place of a protocol, a function or an object that picks the next speaker.
        rules: Instructions for every seat.
        prompts: Your own wording for built-in prompts, by their names.
        language: Of the built-in prompts: `en` or `zh`. By default, the topic's.
        limits: The budgets at which the run stops, such as `{"turns": 20, "cost": 0.5}`.
        documents: Files and folders that every seat can search and cite.
        evidence: With `required`, a speech must quote a source.
        embeddings: The model that indexes the documents. By default, the embedded one.
        images: Pictures that are shown with the topic.
        on_outage: Whether a service that stays down stops the run, or its seat passes.
        workspace: The folder that file tools work in. By default the run has its own.
        seed: For the run's random draws.
        store: The SQLite file or `postgresql://` URL where the run is kept, so that it resumes.
        run_id: The run's id. If the store has that run, this program continues it.
        cache: Whether a request that the store has seen before gets the stored reply.
        context: Your own object, for each tool and Python agent that has a parameter `context`.
            No model sees it, and it is never stored.
    """

    def __init__(
        self,
        agents: Iterable[Agent],
        topic: str,
        *,
        model: ModelChoice | None = None,
        protocol: Procedure | str | Mapping[str, Any] | None = None,
        scheduler: Any = None,
        rules: str | Sequence[str] = (),
        prompts: Mapping[str, str] | None = None,
        language: str | None = None,
        limits: Mapping[str, Any] | None = None,
        documents: Any = None,
        evidence: Literal["optional", "required"] = "optional",
        embeddings: str | Mapping[str, Any] | None = None,
        images: Iterable[PathLike] = (),
        on_outage: OnOutage = "stop",
        workspace: PathLike | None = None,
        seed: int | None = None,
        store: StoreLike | None = None,
        run_id: str | None = None,
        cache: bool = False,
        context: Any = None,
    ) -> None:
        self._options: dict[str, Any] = {
            "agents": list(agents),
            "topic": topic,
            "model": model,
            "protocol": protocol,
            "scheduler": scheduler,
            "rules": rules,
            "prompts": prompts,
            "language": language,
            "limits": limits,
            "documents": documents,
            "evidence": evidence,
            "embeddings": embeddings,
            "images": images,
            "on_outage": on_outage,
            "context": context,
        }
        folder = None if workspace is None else Path(workspace).expanduser().absolute()
        assembly = assemble(weakref.ref(self), **self._options)
        if (run_id is not None or cache) and store is None:
            raise InputError("run_id and cache need somewhere to keep things. Pass store=PATH too.")
        kept = None if store is None else open_store(store)
        binding = ChatBinding if isinstance(assembly.protocol, Chat) else LogBinding
        if binding is ChatBinding:
            self._options["agents"] = list(assembly.cast.agents.values())
        snapshot = Snapshot(self._options["agents"], scheduler, protocol)
        self._held = binding(assembly, snapshot, kept, folder, seed=seed, cache=cache)
        if run_id is None or kept is None:
            self._held.attach(_new_id(), [])
        else:
            self._held.attach(checked_name(run_id, "run_id"), stored_log(kept, run_id), named=True)

    @classmethod
    def from_file(
        cls,
        path: "PathLike | Scenario",
        *,
        topic: str | None = None,
        model: ModelChoice | None = None,
        limits: Mapping[str, Any] | None = None,
        overrides: "Overrides | None" = None,
        vars: Mapping[str, Any] | None = None,
        seed: int | None = None,
        store: StoreLike | None = None,
        run_id: str | None = None,
        cache: bool = False,
        context: Any = None,
        accept_changes: bool = False,
        outputs: Iterable[PathLike] = (),
    ) -> Self:
        """Load a conversation from a scenario.

        Args:
            path: A file, a folder holding one, a bundled scenario's name, or a Scenario.
            topic: Replaces the scenario's topic.
            model: Replaces every model in it. An object, such as a ScriptedModel, fills every
                seat whatever `overrides` says.
            limits: Adds to the scenario's own.
            overrides: Changes any keys, in order, as in `{"agents.Ada.temperature": 0.9}`. None
                removes a key, `*` is every seat, and paths start from the current folder.
            vars: Values for the names that the scenario declares under `vars`.
            seed, store, run_id, cache, context: As for `Conversation`.
            accept_changes, outputs: As for `open`.
        """
        from folkmoot.scenario.overriding import with_overrides

        scenario = with_overrides(
            path, overrides, topic=topic, model=model, limits=limits, vars=vars
        )
        seed = None if ("seed",) in scenario.settings else seed
        talk = cls._of(
            scenario, outputs, seed=seed, store=store, run_id=run_id, cache=cache, context=context
        )
        talk._held.accepting = accept_changes
        talk._held.attach(talk.run_id, talk._held.recent, named=run_id is not None)
        return talk

    @classmethod
    def open(
        cls,
        run: str = "last",
        *,
        store: StoreLike | None = None,
        model: ModelChoice | None = None,
        limits: Mapping[str, Any] | None = None,
        overrides: "Overrides | None" = None,
        cache: bool = False,
        context: Any = None,
        accept_changes: bool = False,
        folder: PathLike | None = None,
        outputs: Iterable[PathLike] = (),
    ) -> Self:
        """Open a stored run that holds its scenario, ready to go on from where it stopped.

        Args:
            run: An id, a unique prefix of one that Folkmoot made, or `last`.
            store: By default, the command line's.
            model, limits, cache, context: As for `from_file`.
            overrides: As for `from_file`. They are stored with the run once it goes on.
            accept_changes: Go on though its code, documents or pictures have changed. Without
                this, such a run can only be read and replayed.
            folder: Where the scenario's folder has been moved to.
            outputs: Files that you will write among its documents, which are not to be read.

        Raises:
            InputError: For a change that the log cannot take, such as another topic.
        """
        from folkmoot.conversation.provenance import stored_scenario

        kept = open_store(store or default_path())
        events = stored_log(kept, run_id := kept.find(run))
        scenario = stored_scenario(
            events, kept.path, folder, overrides, accept=accept_changes, model=model, limits=limits
        )
        talk = cls._of(scenario, outputs, store=kept, cache=cache, context=context)
        talk._held.accepting = accept_changes
        if overrides:
            talk._held.require_fit(events)
        talk._held.attach(run_id, events, Mode.RESUME)
        return talk

    @property
    def topic(self) -> str:
        """The question or task."""
        return self._run.start.topic

    @property
    def agents(self) -> list[Agent]:
        """The participants, in their listed order."""
        return list(self._held.assembly.cast.agents.values())

    @property
    def run_id(self) -> str:
        """The run's id in the store."""
        return self._run.start.run

    @property
    def workspace(self) -> Path:
        """The folder for the tools' files. It exists once a tool has used it."""
        return self._run.workspace()

    @property
    def messages(self) -> list[Message]:
        """Everything said so far."""
        return self._held.said()()

    @property
    def events(self) -> list[Event]:
        """The run's whole log."""
        return self._held.events

    @property
    def state(self) -> dict[str, Any]:
        """A copy of the world, as far as the run has come."""
        run, world = self._run, self._run.root.world
        if (recap := run.journal.recap) and not self._held.driver.protocol.task:
            changes = (e for e in run.journal.since_recap() if isinstance(e, Change))
            world = reduce(patched, (change.patch for change in changes), recap.world)
        return copy.deepcopy(world)

    @property
    def usage(self) -> Usage:
        """The calls, tokens and cost of the run so far."""
        return self._run.ledger.usage

    @property
    def status(self) -> Status | None:
        """Why the run last stopped, or None if it is under way or between steps."""
        driver = self._held.driver
        return end.status if (end := driver.protocol.end) and not driver.busy else None

    @property
    def questions(self) -> list[Question]:
        """What people have been asked and have not yet answered."""
        return at_once(lambda: open_questions(self._run.journal.events))

    def add_message(
        self,
        content: str,
        speaker: str = "user",
        *,
        audience: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        key: str | None = None,
        must_hear: bool = False,
    ) -> None:
        """Add a message from outside, at any time and from any thread. It is not a turn.

        In a finished run it is a follow-up, which the next `step`, `run` or `stream` answers.

        Args:
            content: Its text.
            speaker: The name that it is shown under.
            audience: The seats that hear it. By default, all.
            metadata: Your own JSON data, which no model sees.
            key: The request's own id. Added again with it, the message counts once.
            must_hear: If no seat that hears it speaks again, they answer it at the end. The
                result stays as it is.
        """
        post = _post(content, speaker, metadata, self._held.assembly.cast.audience(audience), key)
        at_once(lambda: add(self._held, post, must_hear=must_hear))

    async def asend(self, text: str, speaker: str = "user", *, key: str | None = None) -> Result:
        """Like `send`, for async code.

        Args:
            text, speaker, key: As for `send`.
        """
        return await on_engine(self._sent(current_loop(), _post(text, speaker, key=key)))

    def send(self, text: str, speaker: str = "user", *, key: str | None = None) -> Result:
        """Add a message after all that the log holds, and run until it is answered.

        A finished run takes it as a follow-up, and the answer is the new result.

        Args:
            text: The message.
            speaker: The name that it is shown under.
            key: The request's own id. Sent again with it, the message counts once, and gets the
                same answer.
        """
        return block_on(self._sent(None, _post(text, speaker, key=key)), "talk.asend()")

    def send_stream(
        self, text: str, speaker: str = "user", *, key: str | None = None, tokens: bool = True
    ) -> AsyncGenerator[Event, None]:
        """Like `asend`, yielding events as `stream` does. The last is the `end`, with the answer.

        Args:
            text, speaker, key: As for `send`.
            tokens: As for `stream`.
        """
        return self._events_of(partial(send, self._held, _post(text, speaker, key=key)), tokens)

    def update(self, patch: Mapping[str, Any]) -> None:
        """Change the world's state from outside.

        Args:
            patch: The changes, as for `Floor.update`.
        """
        post = Post(speaker="", content="", before=0, patch=checked_json(dict(patch), "an update"))
        at_once(lambda: self._held.post(post))

    def answer(self, text: str, *, seat: str | None = None, question: int | None = None) -> bool:
        """Answer for a person who fills a seat. Then step or run again.

        Args:
            text: The answer. An empty one passes.
            seat: Whose answer it is, if several people have been asked.
            question: The `seq` of the question that it answers.

        Returns:
            False, with nothing changed, if that question has been answered already.
        """

        def respond() -> bool:
            driver = self._held.onward()
            if asked := question_for(driver.run.journal.events, seat, question):
                driver.respond(asked, valid_text(text))
            return asked is not None

        return at_once(respond)

    def set_limits(self, limits: Mapping[str, Any]) -> None:
        """Change some of the limits, so that a run that reached one can go on.

        Args:
            limits: The new values, such as `{"cost": 5}`. The others stay.
        """
        merged = asdict(self._held.assembly.limits) | dict(limits)
        self._held.set_limits(merged, limits)
        self._options["limits"] = merged

    async def astep(self) -> Message | None:
        """Like `step`, for async code."""
        return await on_engine(self._step(current_loop()))

    def step(self) -> Message | None:
        """Run until the next message.

        Returns:
            That message, or None if the run has ended or is waiting for a person.

        Raises:
            RunError: If the run failed.
        """
        return block_on(self._step(None), "talk.astep()")

    async def arun(self, max_turns: int | None = None) -> Result:
        """Like `run`, for async code.

        Args:
            max_turns: As for `run`.
        """
        return await on_engine(self._stretch(current_loop(), *self._allowance(max_turns)))

    def run(self, max_turns: int | None = None) -> Result:
        """Run to the end. If the run fails, the result's `status` says so, and nothing is raised.

        Args:
            max_turns: Stop after this many more turns.
        """
        return block_on(self._stretch(None, *self._allowance(max_turns)), "talk.arun()")

    async def stream(
        self, max_turns: int | None = None, *, tokens: bool = True
    ) -> AsyncGenerator[Event, None]:
        """Like `arun`, yielding each event once it is stored.

        The next operation starts only when every event so far has been taken.

        Args:
            max_turns: As for `run`.
            tokens: Whether to yield `token` events too, with speech as a model writes it.
        """
        turns, spent = self._allowance(max_turns)

        async def work(home: asyncio.AbstractEventLoop | None, feed: Feed) -> None:
            await (await self._held.ready()).stretch(home, turns, spent, feed)

        async with aclosing(self._events_of(work, tokens)) as events:
            async for event in events:
                yield event

    def pause(self) -> None:
        """From any thread: start nothing more, and keep what the calls in flight return."""
        at_once(lambda: self._run.pace.suspend(Suspension("interrupted", "Paused.", "pause")))

    def fork(
        self,
        at: int,
        *,
        model: ModelChoice | None = None,
        content: str | None = None,
        overrides: "Overrides | None" = None,
        accept_changes: bool = False,
    ) -> "Conversation":
        """Make a new run that starts as a copy of the first part of this one.

        Args:
            at: The `seq` of the last event to keep.
            content: New words for the message there.
            model, overrides, accept_changes: As for `open`.
        """
        log = self.events
        events = forked(log, at, _new_id(), content)
        unchanged = content is None and not self._held.driver.busy and not worked_after(log, at)
        twin = self._twin(model, overrides, as_now=unchanged)
        twin._held.accepting = accept_changes or self._held.accepting
        if overrides:
            twin._held.require_fit(events)
        twin._held.fork_from(self._held, events, at)
        twin._held.driver.at_its_end = only_ends_after(log, at)
        return twin

    def inside(self, message: Message) -> list[Event]:
        """The whole log of the talk by which a team came to an answer.

        Args:
            message: That answer.
        """
        return log_behind(self.events, message.seq)

    def replay(self) -> str | None:
        """Rerun the protocol against the log, with no request.

        Gives the first difference, and names any files that have changed. None if all is the same.
        """
        twin = self._twin(None)
        return twin._held.replay(self._held) if self.events else None

    def check_files(self) -> None:
        """Raise InputError if the run's code, documents or workspace have changed under it."""
        self._held.check_files()

    def reset(self) -> None:
        """Start a new run with the same seats. The old one stays in the store."""
        self.close()
        self._held.snapshot.restore()
        self._held.provenance = self._held.provenance and self._held.provenance.again(code=False)
        self._held.attach(_new_id(), [])

    def close(self) -> None:
        """Stop anything in flight, and free the paused protocol."""
        if current_loop() is not engine_loop():
            block_on(self._held.driver.stop(), "")
        self._held.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _run(self) -> Run:
        return self._held.run

    @classmethod
    def _of(cls, scenario: "Scenario", outputs: Iterable[PathLike] = (), **options: Any) -> Self:
        from folkmoot.conversation.provenance import Provenance

        with scenario.locating():
            given = {key: value for key, value in options.items() if value is not None}
            talk = cls(**scenario.options() | given)
        talk._held.provenance = Provenance(scenario, talk._held.store, outputs)
        return talk

    def _twin(
        self,
        model: ModelChoice | None,
        overrides: "Overrides | None" = None,
        *,
        as_now: bool = False,
    ) -> "Conversation":
        """The same conversation as it was before it began, with seats of its own."""
        store = self._held.store
        kept: dict[str, Any] = {"store": store, "cache": self._held.cache}
        kept["context"] = self._options["context"]
        if source := self._held.provenance:
            from folkmoot.scenario.overriding import with_overrides

            changed = with_overrides(source.scenario, overrides, model=model)
            made = self._of(changed, source.outputs, **kept)
            self._held.snapshot.lend(made._held.snapshot, as_now=as_now and not overrides)
            return made
        if overrides:
            raise InputError("overrides change a scenario, and this conversation came from none.")
        # A fork works in a copy, whose files are as private as those that they were copied from.
        kept["workspace"] = self._held.workspace
        copies, snapshot = self._held.snapshot.copies(model, as_now=as_now)
        twin = Conversation(**self._options | copies | kept)
        twin._held.snapshot = snapshot
        return twin

    def _allowance(self, max_turns: int | None) -> tuple[int | None, Suspension]:
        if max_turns is None:
            return self._held.assembly.allowance
        if not isinstance(max_turns, int) or max_turns < 0:
            raise InputError(f"max_turns must be a whole number from 0 up, not {max_turns!r}.")
        return max_turns, Suspension(
            "limit", "Took all the turns that were asked for.", "max_turns"
        )

    async def _events_of(
        self, work: Callable[..., Coroutine[Any, Any, object]], tokens: bool
    ) -> AsyncGenerator[Event, None]:
        driver, feed = self._held.driver, Feed(tokens=tokens)
        try:
            await on_engine(driver.open_stream(partial(work, current_loop(), feed=feed), feed))
            while events := await feed.take():
                for event in events:
                    yield event
        finally:
            await on_engine(driver.close_stream(feed))

    async def _step(self, home: asyncio.AbstractEventLoop | None) -> Message | None:
        return await (await self._held.ready()).step(home)

    async def _sent(self, home: asyncio.AbstractEventLoop | None, post: Post) -> Result:
        return self._result(await send(self._held, post, home))

    async def _stretch(
        self, home: asyncio.AbstractEventLoop | None, turns: int | None, spent: Suspension
    ) -> Result:
        driver = await self._held.ready()
        await driver.stretch(home, turns, spent)
        return self._result(driver.protocol.end)

    def _result(self, end: End | None) -> Result:
        if end is None:
            raise RunError("The run was closed while it was going.")
        if end.status == "failed":
            _log.warning("Run %s failed: %s", self.run_id, end.reason)
        recap, protocol = self._run.journal.recap, self._held.driver.protocol
        value = protocol.value if end is protocol.end else end.result
        return result_at(
            self.run_id, end, value, self._held.said(), lazy=bool(recap and recap.forgotten)
        )


def scenario_of(talk: Conversation) -> "Scenario | None":
    """The scenario that a conversation was loaded from, with its overrides."""
    return held.scenario if (held := talk._held.provenance) else None


def halt(talk: Conversation, *, paused: bool) -> None:
    """Put it on the record that a run which waits for a person is paused, or stopped."""
    words = ("Paused.", "pause") if paused else ("Interrupted.", "")
    at_once(lambda: talk._held.driver.halt(Suspension("interrupted", *words)))


def _post(
    content: str,
    speaker: str,
    metadata: Mapping[str, Any] | None = None,
    to: Audience = None,
    key: str | None = None,
) -> Post:
    if not isinstance(content, str) or not content.strip():
        raise InputError(f"a message must be some text, not {content!r:.40}.")
    return Post(
        speaker=checked_name(speaker, "speaker"),
        content=valid_text(content),
        metadata=checked_json(dict(metadata or {}), "metadata"),
        to=to,
        before=0,
        request=checked_key(key),
    )


def _new_id() -> str:
    return secrets.token_hex(6)
