"""Puts a block into the reader's language."""

from dataclasses import replace

from folkmoot.report.blocks import (
    RESULT,
    Block,
    MeasureBlock,
    RemarkBlock,
    ShiftBlock,
    SpeechBlock,
    ToolBlock,
)
from folkmoot.report.language import joined, phrase, translated
from folkmoot.report.measures import round_in_words


def in_language(block: Block, language: str) -> Block:
    """The block with Folkmoot's own words translated. What anyone said stays as it is."""
    if language != "zh":
        return block

    def say(text: str, table: str) -> str:
        return translated(phrase(text, language, table), language)

    if isinstance(block, SpeechBlock):
        is_result = block.speaker == RESULT and not (block.written or block.asides)
        return replace(
            block,
            speaker=translated(RESULT, language) if is_result else block.speaker,
            asides=tuple(say(aside, "aside") for aside in block.asides),
            marks=tuple(say(mark, "mark") for mark in block.marks),
        )
    if isinstance(block, MeasureBlock):
        return replace(block, body=round_in_words(block.measure, language))
    if isinstance(block, RemarkBlock):
        return replace(block, lead=say(block.lead, "lead"), body=translated(block.body, language))
    if isinstance(block, ShiftBlock):
        return replace(block, text=_shift_in_words(block, language))
    if isinstance(block, ToolBlock):
        return replace(block, outcome=phrase(block.outcome, language, "tool_outcome"))
    return replace(
        block,
        title=phrase(block.title, language, "tally"),
        method=phrase(block.method, language, "method"),
        question=phrase(block.question, language, "ballot_question"),
        outcome=tuple(phrase(each, language, "tally") for each in block.outcome),
    )


def _shift_in_words(shift: ShiftBlock, language: str) -> str:
    moves = [f"{key} {'?' if old is None else old} → {new}" for key, old, new in shift.moves]
    moves += [phrase("moved by", language) + shift.moved_by] if shift.moved_by else []
    parts = shift.seat, joined(moves, language, ", "), shift.why
    return joined(filter(None, parts), language, ": ")
