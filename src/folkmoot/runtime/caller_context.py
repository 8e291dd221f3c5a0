"""Keeps a long-lived task's context variables in step with whoever is driving the run."""

from collections.abc import Mapping
from contextvars import Context, ContextVar, Token, copy_context
from typing import Any

Variables = Mapping[ContextVar[Any], Any]
_UNSET = object()


class CallerContext:
    """The context of a protocol or a branch: its caller's variables, under those it set itself.

    A task cannot change its Context, so the variables are changed within it.
    """

    def __init__(self, caller: Variables, parent: "CallerContext | None") -> None:
        self._lent: dict[ContextVar[Any], Any] = dict(parent._lent if parent else caller)
        """Each variable's value as a caller last gave it."""
        self._caller: Variables | None = None
        # Only the token from its first setting can unset a variable, so the context starts empty.
        self.context = Context()
        self._tokens: dict[ContextVar[Any], Token[Any]] = {
            variable: self.context.run(variable.set, value)
            for variable, value in copy_context().items()
        }

    def follow(self, caller: Variables) -> None:
        """Take on this caller's variables, and drop any other's. Called from the task itself."""
        if caller is self._caller:
            return
        self._caller = caller
        for variable in {*self._lent, *caller}:
            held = variable.get(_UNSET)
            if held is not self._lent.get(variable, _UNSET):
                # The protocol's own value, whose reset will bring back an earlier caller's.
                self._caller = None
            elif variable in caller:
                self._lent[variable] = caller[variable]
                self._tokens.setdefault(variable, variable.set(caller[variable]))
            else:
                del self._lent[variable]
                variable.reset(self._tokens.pop(variable))
