"""Messages from outside: stored on arrival, and delivered between the root's operations."""

from dataclasses import replace
from itertools import takewhile

from folkmoot.core.errors import RunError
from folkmoot.core.events import Change, Message, Post
from folkmoot.engine.branch_state import BranchState
from folkmoot.log.journal import Journal
from folkmoot.log.queries import SEND, has_finished


class Inbox:
    def __init__(self, journal: Journal, root: BranchState, *, matching: bool) -> None:
        """With `matching`, the program that made the log is running again, and posts again."""
        self._journal, self._root, self._matching = journal, root, matching
        self._posts = [event for event in journal.events if isinstance(event, Post)]
        self._expected = [post for post in self._posts if matching and not post.live]
        self._possible = [post for post in self._posts if post.live]
        """Those that came while the run was going may or may not come again."""
        self._delivered = self._listened = 0
        self._earlier = journal.recap.posts if journal.recap else 0
        self._unanswered: list[Message] = []
        """Delivered messages that ask for an answer, none of whose hearers has spoken since."""
        self.unheard: list[Message] = []
        """The same, for those that only have to be heard."""

    @property
    def unanswered(self) -> bool:
        return bool(self._unanswered)

    def take_question(self) -> Message:
        """The latest message that is still to be answered."""
        return self._unanswered.pop()

    def spoke(self, seat: str) -> None:
        for waiting in filter(None, (self._unanswered, self.unheard)):
            waiting[:] = [said for said in waiting if seat not in (said.audience or [seat])]

    def stop_matching(self) -> None:
        self._matching, self._expected = False, []

    def deliver_to_finished(self) -> bool:
        """Deliver what is due now that the protocol has returned.

        False if a follow-up is held back, since the program that is run again has yet to ask it.
        """
        held = next((post for post in self._expected if post.op == SEND), None)
        self.deliver(self._root.begun + 1, until=held)
        return held is None

    def add(self, post: Post, begun: int, *, rerun: bool) -> None:
        """`begun` counts the root's operations. `rerun`: it is from code that a resume reruns."""
        if self._expected and _words(self._expected[0]) == _words(post):
            del self._expected[0]
            return
        for number, earlier in enumerate(self._possible if self._matching or rerun else ()):
            if _words(earlier) == _words(post):
                del self._possible[number]
                return
        if self._expected and not post.live:
            then, now = (each.patch or each.content for each in (self._expected[0], post))
            raise RunError(
                f"Run {self._journal.run} had {then!r:.60} added here, not {now!r:.60}. Add the "
                "same things in the same order, or use a new run_id."
            )
        earliest = max(begun, self._journal.last_operation) + 1
        before = max(earliest, self._posts[-1].before if self._posts else 0)
        self._posts.append(self._journal.add(replace(post, before=before)))

    def deliver_before(self, operation: str) -> None:
        """A protocol that only looks is not shown a follow-up, so it ends as it once did."""
        waiting = self._posts[self._delivered :] if operation == "ready" else ()
        late = (p for p in waiting if p.op == SEND and has_finished(self._journal.before(p.seq)))
        self.deliver(self._root.begun, until=next(late, None))

    def news(self) -> list[Message]:
        """For `listen`: the messages from outside that end the transcript, unless it had them."""
        self.deliver_matched()
        entries = self._root.views.transcript.entries
        unread = (entry.message for entry in reversed(entries[self._listened :]))
        self._listened = len(entries)
        return [*takewhile(lambda said: said.origin == "outside", unread)][::-1]

    def deliver_matched(self) -> None:
        self.deliver(self._root.begun + 1, until=next(iter(self._expected), None))

    def deliver(self, before: float, *, until: Post | None = None) -> None:
        """Deliver what is due before the root operation numbered `before`."""
        while self._delivered < len(self._posts):
            post = self._posts[self._delivered]
            if post.before > before or post is until:
                return
            self._delivered += 1
            self._hand_over(post, f"post/{self._earlier + self._delivered - 1}")

    def _hand_over(self, post: Post, key: str) -> None:
        if post.patch is not None:
            if not self._journal.at(key):
                self._journal.add(Change(key=key, op="post", patch=post.patch))
            self._root.change(post.patch)
            return
        self._root.say(said := self._journal.find(key, Message) or message_of(post, key))
        if post.op == SEND:
            self._unanswered.append(said)
        elif post.must_hear:
            self.unheard.append(said)


def message_of(post: Post, key: str) -> Message:
    return Message(
        key=key,
        op="post",
        audience=post.to,
        speaker=post.speaker,
        content=post.content,
        metadata=post.metadata,
        origin="outside",
    )


def _words(post: Post) -> object:
    return post.speaker, post.content, post.to, post.patch
