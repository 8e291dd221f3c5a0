"""Messages from outside: stored on arrival, and delivered between the root's operations."""

from dataclasses import replace

from folkmoot.core.errors import RunError
from folkmoot.core.events import Change, Message, Post
from folkmoot.engine.branch_state import BranchState
from folkmoot.log.journal import Journal


class Inbox:
    def __init__(self, journal: Journal, root: BranchState, *, matching: bool) -> None:
        """With `matching`, the program that made the log is running again, and posts again."""
        self._journal, self._root, self._matching = journal, root, matching
        self._posts = [event for event in journal.events if isinstance(event, Post)]
        self._expected = [post for post in self._posts if matching and not post.live]
        self._possible = [post for post in self._posts if post.live]
        """Those that came while the run was going may or may not come again."""
        self._delivered = 0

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

    def deliver(self, before: float, *, matched_only: bool = False) -> None:
        """Deliver what is due before the root operation numbered `before`."""
        while self._delivered < len(self._posts):
            post = self._posts[self._delivered]
            if post.before > before or (matched_only and post in self._expected[:1]):
                return
            self._delivered += 1
            self._hand_over(post, f"post/{self._delivered - 1}")

    def _hand_over(self, post: Post, key: str) -> None:
        if post.patch is not None:
            if not self._journal.at(key):
                self._journal.add(Change(key=key, op="post", patch=post.patch))
            self._root.change(post.patch)
            return
        message = self._journal.find(key, Message) or Message(
            key=key,
            op="post",
            audience=post.to,
            speaker=post.speaker,
            content=post.content,
            metadata=post.metadata,
            origin="outside",
        )
        self._root.say(message)


def _words(post: Post) -> object:
    return post.speaker, post.content, post.to, post.patch
