"""The requests that a chat program makes for itself, such as for a title. They get one call."""

from collections.abc import Sequence
from typing import NamedTuple

from folkmoot.core.errors import InputError
from folkmoot.core.model import Model, ModelFault, Reply, Request, Turn
from folkmoot.core.secrets import redact
from folkmoot.models import open_model
from folkmoot.runtime.loop import on_engine
from folkmoot.scenario import Scenario
from folkmoot.scenario.chats import ChatLine
from folkmoot.text.authorship import defused
from folkmoot.text.templates import language_of, templates
from folkmoot.web.errors import ApiError

_MOST_TOKENS = 2048
"""With room for a model that reasons first."""


class _Form(NamedTuple):
    """A program's template, told by its first words, its last, and some between."""

    opens: str
    closes: str = ""
    holds: str = ""

    def fits(self, text: str) -> bool:
        return text.startswith(self.opens) and text.endswith(self.closes) and self.holds in text


_HISTORY = "</chat_history>", "<chat_history>"
_FORMS = (
    # Open WebUI: a title, tags, follow-ups, search queries, a picture's prompt, typing, an emoji.
    _Form("### Task: Generate a concise", "</chat_history>", "summarizing the chat history"),
    _Form("Create a concise, 3-5 word title", *_HISTORY),
    _Form("### Task: Generate 1-3 broad tags", *_HISTORY),
    _Form("### Task: Suggest 3-5 relevant follow-up questions", *_HISTORY),
    _Form("### Task: Analyze the chat history to determine the necessity", *_HISTORY),
    _Form("### Task: Generate a detailed prompt for", "</chat_history>", "image generation task"),
    _Form("### Task: You are an autocompletion system", "</text> #### Output:"),
    _Form("Your task is to reflect the speaker's likely facial expression", "```", "Message: ```"),
    # LibreChat: a title, in its three wordings.
    _Form("Provide a concise, 5-word-or-less title", holds="the title itself. Conversation:"),
    _Form("Please generate a concise, 5-word-or-less title", "||>Title:"),
    _Form("Analyze this conversation and provide: 1. The detected language", holds="2. A concise"),
)
_TOOL_CHOICE = _Form("Available Tools: [", holds="no tools match the query")
"""Open WebUI sends this as the system message, before it sends the question itself."""


def is_chore(instructions: str, lines: Sequence[ChatLine]) -> bool:
    """A chore is one message. A question that quotes or mentions a template is not one."""
    if len(lines) > 1:
        return False
    text = " ".join((lines[0].text if lines else instructions).split())
    return _TOOL_CHOICE.fits(instructions) or any(form.fits(text) for form in _FORMS)


def model_for_chores(scenario: Scenario) -> Model:
    """The scenario's model or, if it names none, the first that a seat names."""
    options = scenario.options(code=False)
    named = options["model"] or next((a.model for a in options["agents"] if a.model), None)
    if named is None and all(seat.python for seat in scenario.keys.agents):
        raise InputError(
            "this scenario has no model to write a title or the like. Give it one, or have your "
            "chat program use another model for such tasks."
        )
    return open_model(named)


async def do_chore(model: Model, instructions: str, lines: Sequence[ChatLine]) -> Reply:
    system, text = (instructions, lines[0].text) if lines else ("", instructions)
    system = system or templates(language_of(text))["chat_request.chore"]
    turns = [Turn("system", (defused(system),)), Turn("user", (defused(text),))]

    async def call() -> Reply:
        return await model(Request(turns, {"max_tokens": _MOST_TOKENS}, purpose="question"))

    try:
        # Connections and rate limits belong to the loop that the conversations share.
        return await on_engine(call())
    except ModelFault as fault:
        raise ApiError(502, f"{model.name} gave no answer. {redact(str(fault))}") from None
