"""The few things that a protocol can do."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from folkmoot.core.arguments import checked_json, listed
from folkmoot.core.codec import as_json, valid_text
from folkmoot.core.errors import InputError, RunError
from folkmoot.core.events import Call, Change, Event, Measure, Message, Note, Pass, Tally, Value
from folkmoot.core.options import parse
from folkmoot.core.passages import Passage
from folkmoot.core.privacy import Privacy
from folkmoot.core.seats import is_model
from folkmoot.engine.arguments import (
    checked_exhibits,
    checked_options,
    each_seats_ask,
)
from folkmoot.engine.branch_state import BranchState, Conclusion
from folkmoot.engine.branches import Branches
from folkmoot.engine.endings import Required, at_rest
from folkmoot.engine.log_matcher import Step
from folkmoot.engine.results import Gap
from folkmoot.engine.round import Round
from folkmoot.engine.run import Mode, Run
from folkmoot.log.inner_logs import calls_in
from folkmoot.seats.agent import Agent, checked_count, checked_name
from folkmoot.seats.ask import Ask
from folkmoot.seats.transcript import line_of
from folkmoot.text.authorship import Framed, continued, quoted
from folkmoot.text.schemas import Shape
from folkmoot.voting.ballots import Poll, VoteRules, choice_schema

if TYPE_CHECKING:
    from types import UnionType

    from typing_extensions import TypeForm

    Schema: TypeAlias = TypeForm[Value] | Mapping[str, Any] | UnionType

Seat = str | Agent
Seats = Iterable[Seat]


class Floor:
    """What a protocol uses to conduct a conversation: ask seats, hold votes, keep state.

    A protocol is rerun to resume a run, so it must do the same again given the same answers.
    Take chance from `random`, and put anything else that varies or has an effect in `record`.
    """

    def __init__(self, run: Run, branch: BranchState) -> None:
        self._run, self._branch = run, branch
        self._task = asyncio.current_task()
        self._waits = 0

    @property
    def topic(self) -> str:
        """The question or task."""
        return self._run.start.topic

    @property
    def language(self) -> str:
        """That of the built-in prompts: `en` or `zh`."""
        return self._run.cast.wording.language

    @property
    def seats(self) -> tuple[str, ...]:
        """The seats' names, in their listed order."""
        return self._run.cast.names

    @property
    def agents(self) -> tuple[Agent, ...]:
        """The Agents that fill the seats."""
        return tuple(self._run.cast.agents.values())

    @property
    def messages(self) -> list[Message]:
        """Everything said so far, whoever heard it."""
        return self.messages_since(0)

    def messages_since(self, count: int) -> list[Message]:
        """The later part of `messages`.

        Args:
            count: How many to leave out at the start.
        """
        return [entry.message for entry in self._branch.views.transcript.entries[count:]]

    @property
    def calls(self) -> list[Call]:
        """Every model call so far. A rerun finds later ones too, so read it inside `record`."""
        return list(calls_in(self._run.journal.events))

    @property
    def state(self) -> dict[str, Any]:
        """A copy of the world. Only `update` changes it."""
        return as_json(self._branch.world) if self._branch.world else {}

    def updates_since(self, count: int) -> list[dict[str, Any]]:
        """The patches that have changed `state`, for a protocol that keeps its own copy up to date.

        Args:
            count: How many to leave out at the start.
        """
        return [as_json(patch) for patch in self._branch.patches[count:]]

    @property
    def workspace(self) -> Path:
        """The run's folder for files, which may not exist yet. A fork has a copy of its own."""
        return self._run.workspace()

    def sources(self, seat: Seat) -> Mapping[str, Passage]:
        """The passages that a seat has been given so far, by their labels.

        Args:
            seat: Its name, or its Agent.
        """
        history = self._branch.views.histories.get(self._run.cast.name_of(seat))
        return dict(history.sources) if history else {}

    def privacy(self) -> Privacy:
        """Which files the run keeps from its seats, for a protocol that writes for one."""
        return self._run.services.toolsets.privacy()

    @cached_property
    def random(self) -> random.Random:
        """This Floor's own stream, from the run's seed."""
        return random.Random(f"{self._run.start.seed}/{self._branch.path}")

    def prompt(self, prompt: str, /, **values: object) -> str:
        """One of the built-in prompts, in the run's language.

        Args:
            prompt: Its name.
            values: What fills its blanks. A list is written out as names.
        """
        words = self._run.cast.wording
        lists = {k: words.names(v) for k, v in values.items() if isinstance(v, list | tuple)}
        return words(prompt, **(values | lists))

    def exhibit(self, prompt: str, /, text: str, **values: object) -> str:
        """Someone's words under a built-in heading, for `exhibits`.

        Args:
            text: The words.
            prompt, values: The heading, as for `prompt`.
        """
        return Framed(self.prompt(prompt, text=quoted(text), **values))

    def quote(self, text: str) -> str:
        """Someone's words, marked so that in a cue they cannot pass for the protocol's own.

        Args:
            text: The words.
        """
        return quoted(text)

    def set_result(self, result: Any, *, reason: str = "", cause: str = "") -> None:
        """Set the result so far, which stands if a limit stops the run.

        Args:
            result: A message, a text, a JSON value, a dataclass or a pydantic model.
            reason: Why the run ends, if it does.
            cause: The same in one word, for programs.
        """
        self._branch.conclusion = Conclusion(result, reason, cause)

    async def ask(
        self,
        seat: Seat,
        cue: str | None = None,
        *,
        schema: "Schema[Value] | None" = None,
        audience: Seats | None = None,
        remember: bool = True,
        exhibits: Sequence[str] = (),
        fresh: bool = False,
        verbatim: bool = False,
        purpose: str | None = None,
        check: Callable[[Message], str | None] | None = None,
        lenient: bool = False,
        edit: Callable[[Message], Message | Pass | None] | None = None,
        max_words: int | None = None,
        reminders: Iterable[Message] = (),
        unheard: Iterable[Message] = (),
        required: bool = False,
        tools: bool | None = None,
        final: bool = False,
        situation: str = "",
    ) -> Message[Value] | Pass:
        """Ask one seat to speak. If it gives nothing, the answer is a Pass, which is falsy.

        Args:
            seat: Its name, or its Agent.
            cue: What to ask it.
            schema: A JSON Schema or a Python type. The answer is the message's `value`, and as
                JSON its `data`.
            audience: The seats that hear the answer. By default, all.
            remember: False keeps question and answer out of the transcript and the seat's memory.
            exhibits: Texts quoted before the cue, and shortened evenly if they do not fit.
            fresh: The seat sees none of the conversation, and no other seat's name.
            verbatim: The answer reports what others said, so it may have lines in their names.
            purpose: What the ledger lists the calls under.
            check: Returns a complaint about an answer. The seat is asked once more, then flagged.
            lenient: An answer that does not fit the schema is treated the same, and is not a pass.
            edit: Gets the final answer, and returns it with another content, audience, data or
                metadata; or None to drop it; or a Pass, whose cause and reason go on the record.
            max_words: A length to ask for, and to check as `check` does. 0 lifts the seat's own.
            reminders: Earlier messages, shown again only if the seat's prompt has lost them.
            unheard: Earlier messages that the seat hears only after it has answered.
            required: The result depends on this answer. If none comes, the run stops as failed,
                and a resume asks again.
            tools: Whether a model may call its tools first. By default it may, except for a typed
                answer off the record.
            final: The answer will be the run's result, word for word, so `/v1` may stream it.
            situation: Comes before the cue in this turn alone, so that old ones do not pile up.
        """
        answer: Message[Value] | Pass
        (answer,) = await self.ask_all(
            [seat],
            cue,
            schema=schema,
            audience=audience,
            remember=remember,
            exhibits=exhibits,
            fresh=fresh,
            verbatim=verbatim,
            purpose=purpose,
            check=check,
            lenient=lenient,
            edit=edit,
            max_words=max_words,
            reminders=reminders,
            unheard=unheard,
            required=required,
            tools=tools,
            final=final,
            situation=situation,
        )
        return answer

    async def ask_all(
        self,
        seats: Seats | None = None,
        cue: str | Mapping[str, str] | None = None,
        *,
        schema: "Schema[Value] | Callable[[str], Any] | None" = None,
        audience: Seats | Mapping[str, Seats | None] | None = None,
        remember: bool = True,
        exhibits: Sequence[str] = (),
        fresh: bool = False,
        verbatim: bool = False,
        purpose: str | None = None,
        check: Callable[[Message], str | None] | None = None,
        lenient: bool = False,
        edit: Callable[[Message], Message | Pass | None] | None = None,
        max_words: int | None = None,
        reminders: Iterable[Message] = (),
        unheard: Iterable[Message] = (),
        required: Required = False,
        tools: bool | None = None,
        final: bool = False,
        situation: str | Mapping[str, str] = "",
        actions: Mapping[str, Sequence[dict[str, Any]]] | None = None,
        unsigned: bool = False,
    ) -> list[Message[Value] | Pass]:
        """Ask several seats at once, none hearing the others. The answers are in their order.

        Args:
            seats: By default, all.
            cue, audience, situation: As for `ask`, or a mapping from each seat's name to its own.
            schema: As for `ask`, or a function from a seat's name to its own.
            remember, exhibits, fresh, verbatim, purpose, check, lenient, edit: As for `ask`.
            max_words, reminders, unheard, tools, final: As for `ask`.
            required: The answers without which the run stops: True for all, "majority" for more
                than half, or a number.
            actions: For a person's seat, the controls that the page shows: each a `name`, a
                `description` and the JSON Schema of its `parameters`. The answer is then a JSON
                object of `action` and those parameters, as text.
            unsigned: Reports do not name a seat that gives no answer, since the other answers
                might then show where it stood.
        """
        common = partial(
            Ask,
            remember=remember,
            exhibits=checked_exhibits(exhibits),
            fresh=fresh,
            verbatim=verbatim,
            purpose=purpose or ("speech" if remember else "question"),
            check=check,
            lenient=lenient,
            edit=edit,
            max_words=max_words and checked_count(max_words, "max_words"),
            reminders=[line_of(message) for message in reminders],
            unheard=frozenset(message.key for message in unheard),
            tools=tools,
            final=final,
            unsigned=unsigned,
        )
        cast, names = self._run.cast, self._names(seats)
        asks = each_seats_ask(cast, names, common, cue, schema, audience)
        for ask in asks if situation else ():
            own = situation if isinstance(situation, str) else situation.get(ask.seat, "")
            ask.situation = valid_text(own)
        if actions:
            for ask in asks:
                ask.actions = checked_json(list(actions.get(ask.seat, ())), "actions")
        return await self._round(asks, required)

    async def choose(
        self,
        seat: Seat,
        options: Iterable[str],
        question: str | None = None,
        *,
        required: bool = False,
    ) -> str | None:
        """Ask one seat to pick an option, off the record. None if it picks none.

        Args:
            seat, required: As for `ask`.
            options: What it may pick.
            question: What it is choosing.
        """
        choices = checked_options(options)
        cue = self.prompt(
            "vote.choose", question=question or "", options="\n".join(map(continued, choices))
        )
        schema = choice_schema(choices)
        answer = await self.ask(
            seat, cue, schema=schema, remember=False, purpose="choice", required=required
        )
        return str(answer.data["choice"]) if answer else None

    async def vote(
        self,
        options: Iterable[str] | Mapping[str, str],
        question: str | None = None,
        *,
        voters: Seats | None = None,
        exclude: Mapping[str, Iterable[str]] | None = None,
        exhibits: Sequence[str] = (),
        fresh: bool = False,
        reasons: bool = False,
        required: Required | None = None,
        **rules: Any,
    ) -> Tally:
        """Hold a vote, counted by code. Each voter sees the options in another order.

        Args:
            options: Their names, or a mapping from each name to the text that it stands for.
            question: What is being decided.
            voters: By default, all seats.
            exclude: For a voter's name, the options that it may not vote for.
            exhibits, fresh: As for `ask`.
            reasons: Each model that votes gives a reason, before its marks.
            required: As for `ask_all`. By default more than half, unless a `quorum` is given.
            rules: `method`, `secret`, `quorum`, `threshold`, `abstain` and `tie`.
        """
        poll = Poll(parse(VoteRules, rules), checked_options(options), valid_text(question or ""))
        texts = (
            {k: valid_text(v) for k, v in options.items()} if isinstance(options, Mapping) else {}
        )
        barred = {voter: listed(own) for voter, own in (exclude or {}).items()}
        orders = poll.orders(self._names(voters), barred, self.random)
        words, shown = self._run.cast.wording, checked_exhibits(exhibits)
        explaining = {v for v in orders if reasons and is_model(self._run.cast.agents[v])}
        papers = []
        for voter, order in orders.items():
            own, cue, shape = poll.paper(order, texts, words, reason=voter in explaining)
            papers.append(
                Ask(voter, cue, shape, (voter,), False, own + shown, fresh, purpose="vote")
            )
        if required is None:
            required = False if poll.rules.quorum else "majority"
        answers = await self._round(papers, required)
        ballots = dict(zip(orders, map(poll.marks, answers), strict=True))
        counted = poll.count(ballots, barred, self.random)
        return await self._declare(replace(counted, reasons=poll.reasons_in(answers)))

    async def count(
        self,
        ballots: Mapping[str, Any],
        options: Iterable[str],
        question: str = "",
        *,
        exclude: Mapping[str, Iterable[str]] | None = None,
        weights: Mapping[str, float] | None = None,
        **rules: Any,
    ) -> Tally:
        """Count ballots that the protocol gathered itself, and put the tally on the record.

        Args:
            ballots: For each voter an option, a list of options (best first), a mapping from
                options to scores, or None for an abstention.
            options, question, exclude, rules: As for `vote`.
            weights: For a voter, what its ballot counts for under plurality or approval.
        """
        given = checked_options(options), valid_text(question), weights or {}
        poll = Poll(parse(VoteRules, rules), *given)
        return await self._declare(poll.count(ballots, exclude or {}, self.random))

    async def survey(self, seats: Seats | None, cue: str, schema: Any) -> dict[str, Any]:
        """Ask for an object's fields, leaving no trace in seats' memory. A missing one is None.

        Args:
            seats, cue, schema: As for `ask_all`.
        """
        names, shape, aliases = self._names(seats), Shape(schema), self._run.cast.aliases
        ask = Ask("", valid_text(cue), shape, remember=False, purpose="survey", traceless=True)
        answers = await self._round([replace(ask, seat=name, audience=(name,)) for name in names])
        taken = (said.data if said else shape.salvage(said.prose, aliases) for said in answers)
        return dict(zip(names, taken, strict=True))

    async def measure(
        self,
        round: int,
        values: Mapping[str, Mapping[str, Any]],
        world: Mapping[str, Any] | None = None,
    ) -> None:
        """Put values on the record, for the table and the plots of measures.

        Args:
            round: The round that they belong to.
            values: By seat, then by name.
            world: By name, values that belong to no seat, such as a price.
        """
        taken, run = checked_json(values, "measures"), self._run
        whole = checked_json(dict(world or {}), "measures")
        agents = [run.cast.agents[seat] for seat in taken if seat in run.cast.agents]
        with await self._operation("measure") as key:
            traits = {a.name: a.traits for a in agents if a.traits and a.name not in run.measured}
            run.measured.update(traits)
            if not run.journal.at(key):
                run.journal.add(
                    Measure(
                        key=key, op="measure", round=round, values=taken, traits=traits, world=whole
                    )
                )

    async def tell(
        self,
        content: str,
        *,
        speaker: str | None = None,
        audience: Seats | None = None,
        metadata: Mapping[str, Any] | None = None,
        data: Any = None,
    ) -> Message:
        """Add a message from outside the seats.

        Args:
            content: Its text.
            speaker: The name that it is shown under. By default, the narrator's.
            audience: The seats that hear it. By default, all.
            metadata, data: JSON values that are kept with it, and that no model sees.
        """
        said = Message(
            op="tell",
            audience=self._run.cast.audience(audience),
            speaker=checked_name(speaker or self.prompt("narrator"), "speaker"),
            content=valid_text(content),
            metadata=checked_json(dict(metadata or {}), "metadata"),
            data=checked_json(data, "data"),
            origin="protocol",
        )
        with await self._operation("tell", said) as key:
            message = self._run.journal.find(key, Message) or replace(said, key=key)
            self._branch.say(message)
        return message

    async def note(
        self, text: str, data: Any = None, *, warning: bool = False, gap: Gap | None = None
    ) -> None:
        """Put something on the record that no seat reads, such as a decision or a fallback.

        Args:
            text: What happened.
            data: A JSON value to keep with it.
            warning: Whether it is shown as a warning.
            gap: A seat and a cause, if it tells of something that the result lacks.
        """
        note = Note(
            op="note",
            text=valid_text(text),
            data=checked_json(data, "data"),
            warning=warning or bool(gap),
            gap=gap and (str(gap[0]), str(gap[1])),
        )
        with await self._operation("note") as key:
            if not self._run.journal.at(key):
                self._run.journal.add_note(replace(note, key=key))

    async def update(self, patch: Mapping[str, Any]) -> None:
        """Change the world's state.

        Args:
            patch: Mappings are merged, None deletes a key, and other values replace.
        """
        change = Change(op="update", patch=checked_json(dict(patch), "an update"))
        with await self._operation("update", change) as key:
            journal = self._run.journal
            change = journal.find(key, Change) or journal.add(replace(change, key=key))
            self._branch.change(change.patch)

    async def record(
        self, name: str, function: Callable[[], Any], *, idempotent: bool = False
    ) -> Any:
        """Run outside work once, and keep its JSON result for every rerun.

        Args:
            name: What the log calls it.
            function: The work, plain or async.
            idempotent: Whether it may run again if the process died while it ran. If not, a
                resume asks a person.
        """
        with await self._operation(f"record {name}") as key:
            key = self._run.matcher.key_for_work(f"record {name}", key)
            return await self._run.services.effects.record(
                key, name, function, idempotent=idempotent
            )

    async def parallel(self, *functions: Callable[["Floor"], Awaitable[Any]]) -> list[Any]:
        """Run branches at once, and return their results in order.

        A branch sees nothing that the others say. Afterwards everything is heard, branch by branch.

        Args:
            functions: Async functions. Each gets a Floor of its own.
        """

        async def branch(function: Callable[[Floor], Awaitable[Any]], state: BranchState) -> Any:
            value = await function(Floor(self._run, state))
            await self._run.matcher.close(state)
            return value

        with await self._operation("parallel"):
            if not functions:
                return []
            branches = Branches(self._branch, len(functions), self._run.pace)
            return await branches.run([partial(branch, function) for function in functions])

    async def ready(self) -> None:
        """Wait until more is asked of the run, and take in any messages added meanwhile.

        Every other operation begins this way. Call it before a decision that reads `messages`.
        """
        # A protocol that only waits must not keep an interrupt from being noticed.
        self._waits += 1
        if self._waits % 16 == 0:
            await asyncio.sleep(0)
        await self._operation("ready")

    async def listen(self) -> list[Message]:
        """Wait for a message from outside. Meanwhile the run has finished, and `send` wakes it.

        Returns:
            The messages from outside that have come since anything else was said.
        """
        run = self._run
        if self._branch is not run.root:
            raise RunError("A branch cannot listen. Do that before or after `parallel`.")
        while True:
            await run.pace.gate()
            if news := run.inbox.news():
                # It takes a key, so that whatever comes from now on is delivered after it.
                self._branch.begun += 1
                return news
            run.pace.suspend(at_rest(run.messages))
            await run.pace.park()

    async def _round(self, asks: Sequence[Ask], required: Required = False) -> list[Message | Pass]:
        if not asks:
            return []
        with await self._operation(asks[0].op, asks) as key:
            return await Round(self._run, self._branch, key, asks, required).conduct()

    async def _operation(self, name: str, step: Step = ()) -> BranchState:
        """Wait until it is wanted. Entering the branch's state gives the operation's key."""
        if asyncio.current_task() is not self._task:
            raise RunError(
                "A Floor was used from another task. For work at the same time use ask_all or "
                "parallel, and in a branch use the Floor that it is given."
            )
        branch, run = self._branch, self._run
        await run.pace.gate()
        branch.begun += 1
        if branch is run.root:
            run.inbox.deliver_before(name)
        seats = [] if isinstance(step, Event) else [ask.seat for ask in step]
        await run.matcher.align(branch, name, seats, step)
        if run.mode is Mode.REPLAY and isinstance(step, Event):
            run.matcher.compare(branch.key, step)
        return branch

    async def _declare(self, counted: Tally) -> Tally:
        with await self._operation("tally", counted) as key:
            tally = self._run.journal.find(key, Tally) or replace(counted, key=key, op="tally")
            self._branch.publish(tally)
        return tally

    def _names(self, seats: Seats | None) -> list[str]:
        if seats is None:
            return list(self.seats)
        names = [self._run.cast.name_of(seat) for seat in listed(seats)]
        if len(set(names)) != len(names):
            raise InputError("a seat can answer only once in a round. List each one once.")
        return names
