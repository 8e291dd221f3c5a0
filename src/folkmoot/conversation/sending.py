"""Messages from outside. Each is stored once, however often it is sent; `send` has it answered."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from folkmoot.conversation.log_binding import LogBinding
from folkmoot.core.errors import InputError, RunBusyError, RunError
from folkmoot.core.events import End, Event, Message, Post, Recap
from folkmoot.core.suspension import Suspension
from folkmoot.engine.endings import ANSWERED
from folkmoot.engine.run import Run
from folkmoot.log.queries import open_send, request_in
from folkmoot.runtime.stream import Feed

LONGEST_KEY = 500
PATIENCE = 300
"""Seconds that a message to a chat waits while another is being answered."""


def checked_key(key: object) -> str:
    if key is None:
        return ""
    if not (isinstance(key, str) and key.isprintable() and 0 < len(key) <= LONGEST_KEY):
        raise InputError(
            f"a request's key is one line of 1 to {LONGEST_KEY} characters, not {key!r:.40}.", "key"
        )
    return key


def add(held: LogBinding, post: Post, *, must_hear: bool) -> None:
    if post.request and _earlier_copy(held, post)[0]:
        return
    _note_request(held, post)
    agents = held.assembly.cast.agents
    # A person reads it in the transcript, and a chat's protocol never comes to an end.
    askable = not (held.waits_its_turn or all(agents[s].human for s in post.to or agents))
    held.post(replace(post, must_hear=must_hear and askable))


async def send(
    held: LogBinding, post: Post, home: asyncio.AbstractEventLoop | None, feed: Feed | None = None
) -> End | None:
    """Run until the message is answered. Gives the ending that goes with its answer."""
    if all(agent.human for agent in held.assembly.cast.agents.values()):
        raise InputError("every seat is a person's, so none can answer. Use add_message.")
    held.driver.refuse_nesting()
    if not held.waits_its_turn:
        return await _attempt(held, post, home, feed)
    await held.driver.close_stream()
    deadline, pause = time.monotonic() + PATIENCE, 0.01
    async with held.sending:
        while True:
            try:
                if held.driver.busy:
                    raise RunBusyError("The chat is still answering another message. Try again.")
                return await _attempt(held, post, home, feed)
            except RunBusyError:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(pause := min(pause * 1.5, 0.5))


async def _attempt(
    held: LogBinding, post: Post, home: asyncio.AbstractEventLoop | None, feed: Feed | None
) -> End | None:
    if held.onward().busy:
        raise RunError("The run is going. Wait for it, or use add_message, which it will hear.")
    earlier, log = _earlier_copy(held, post)
    if earlier and (answered := _answer_to(earlier, log, chat=held.waits_its_turn)):
        held.driver.skip_to_the_end()
        if feed:
            feed.put(answered[0])
            feed.put(answered[1])
        return answered[1]
    if not earlier:
        _note_request(held, post)
    await held.ready()
    stored = earlier is not None or held.supersede(post)
    driver = held.driver
    turns, spent = held.assembly.allowance
    if turns is not None:
        # A talk with no end of its own has answered once it has gone round.
        turns = len(driver.run.cast.names)
        spent = Suspension("finished", "Each seat has had a turn.")
    with driver.claimed():
        driver.send(post, stored=stored)
        if earlier and held.waits_its_turn:
            driver.run.on_speech, spent = (
                partial(_stop_once_answered, driver.run, earlier),
                ANSWERED,
            )
        await driver.stretch(home, turns, spent, feed)
    return driver.protocol.end


def _stop_once_answered(run: Run, post: Post, said: Message) -> None:
    """A retry leaves the messages that have come since for their own senders' requests."""
    if any(_delivers(message, post) for message in reversed(run.messages)):
        run.pace.allowance = 0


def _earlier_copy(held: LogBinding, post: Post) -> tuple[Post | None, Sequence[Event]]:
    """The same request, if the log has it, and as much of the log as it was found in.

    With no key, that is the same words while they are still unanswered.
    """
    log: Sequence[Event] = held.recent
    if not post.request:
        last = open_send(log)
        return last if last and _words(last) == _words(post) else None, log
    found = request_in(log, post.request)
    if not found and _may_be_earlier(held, post):
        found = request_in(log := held.events, post.request)
    if found and _words(found) != _words(post):
        raise InputError(
            f'the key "{post.request}" was used for another message. Give each its own.', "key"
        )
    return found, log


def _note_request(held: LogBinding, post: Post) -> None:
    if post.request and held.store:
        held.store.keep(_entry(held, post), "{}")


def _may_be_earlier(held: LogBinding, post: Post) -> bool:
    """A long chat is read whole only for a key that the store has seen, or a fork has copied."""
    if not held.store or held.run.start.parent:
        return True
    return held.store.recall(_entry(held, post)) is not None


def _answer_to(post: Post, log: Sequence[Event], *, chat: bool) -> tuple[Message, End] | None:
    """The answer and the ending that followed it, if the run has come so far."""
    delivery, answer = 0, None
    for event in (event for event in log if event.seq > post.seq):
        if isinstance(event, Message):
            delivery = delivery or (event.seq if _delivers(event, post) else 0)
            # A chat may have gone on to later messages before it stopped.
            if delivery and event.origin == "seat" and not (chat and answer):
                answer = event
        elif isinstance(event, Recap) and delivery in event.withheld:
            raise InputError("the model's service refused this message. Send other words.")
        elif answer and isinstance(event, End) and (chat or event.status == "finished"):
            own = replace(event, result=answer.content, author=answer.speaker)
            if event.status != "finished":
                own = replace(own, status="finished", reason=ANSWERED.reason, cause=ANSWERED.cause)
            return answer, own if chat else event
    return None


def _delivers(said: Message, post: Post) -> bool:
    return said.seq > post.seq and said.origin == "outside" and _words(said) == _words(post)


def _words(said: Post | Message) -> tuple[str, str]:
    return said.speaker, said.content


def _entry(held: LogBinding, post: Post) -> str:
    return f"request/{held.run.start.run}/{hashlib.sha256(post.request.encode()).hexdigest()}"
