"""Messages from outside: stored on arrival, and delivered between the root's operations."""

from dataclasses import replace
from itertools import islice

from folkmoot.core.errors import RunError
from folkmoot.core.events import Change, Message, Post
from folkmoot.engine.journal import Journal
from folkmoot.engine.stage import Stage


class Posts:
    def __init__(self, journal: Journal, stage: Stage, *, matching: bool) -> None:
        """With `matching`, the program that made the log is running again, and posts again."""
        self._journal, self._stage = journal, stage
        self._posts = [event for event in journal.events if isinstance(event, Post)]
        self._matched = 0 if matching else len(self._posts)
        self._delivered = 0

    def add(self, post: Post, begun: int) -> None:
        """`begun` is how many root operations have started."""
        if self._matched == len(self._posts):
            earliest = max(begun, self._journal.last_operation) + 1
            before = max(earliest, self._posts[-1].before if self._posts else 0)
            self._posts.append(self._journal.add(replace(post, before=before)))
        elif _words(logged := self._posts[self._matched]) != _words(post):
            then, now = (each.patch or each.content for each in (logged, post))
            raise RunError(
                f"Run {logged.run} had {then!r:.60} added here, not {now!r:.60}. Add the same "
                "things in the same order, or use a new run_id."
            )
        self._matched += 1

    def deliver(self, before: float, *, matched_only: bool = False) -> None:
        """Deliver what is due before the root operation numbered `before`."""
        end = self._matched if matched_only else len(self._posts)
        if self._delivered >= end:
            return
        for post in islice(self._posts, self._delivered, end):
            if post.before > before:
                return
            key = f"post/{self._delivered}"
            self._delivered += 1
            if post.patch is not None:
                if not self._journal.at(key):
                    self._journal.add(Change(key=key, op="post", patch=post.patch))
                self._stage.change(post.patch)
                continue
            message = self._journal.find(key, Message) or Message(
                key=key,
                op="post",
                audience=post.to,
                speaker=post.speaker,
                content=post.content,
                metadata=post.metadata,
                origin="outside",
            )
            self._stage.publish(message)
            self._stage.transcript.add(message)


def _words(post: Post) -> object:
    return post.speaker, post.content, post.to, post.patch
