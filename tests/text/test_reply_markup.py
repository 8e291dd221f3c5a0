"""Reasoning, tool calls and special tokens that a server left in a reply's text."""

import json
import random
import time

import pytest
from stagehand import prompts_to, talk_of

from folkmoot import Agent
from folkmoot.text.reply_cleaning import Cleaner, clean, without_reasoning
from folkmoot.text.reply_markup import Splitter, reasoning_in, split

ANALYSIS = "<|channel|>analysis<|message|>SECRET<|end|>"
NEXT = "<|start|>assistant"
FINAL = f"{NEXT}<|channel|>final<|message|>"
SUM = '{"a": 1, "b": 2}'
CALL = f'{{"name": "add", "arguments": {SUM}}}'
TAGGED = f"<tool_call>{CALL}</tool_call>"

REASONED = [
    f"{ANALYSIS}{FINAL}Yes.",
    f"{NEXT}{ANALYSIS}{FINAL}Yes.<|return|>",
    f"{ANALYSIS}{NEXT}<|channel|>commentary<|message|>SECRET<|end|>{FINAL}Yes.",
    f"{ANALYSIS}{NEXT}<|channel|>final <|constrain|>json<|message|>Yes.",
    f"{ANALYSIS}Yes.",
    f"{FINAL}Yes.<|end|>{NEXT}{ANALYSIS}",
    f"analysis<|message|>SECRET<|end|>{FINAL}Yes.",
    f"assistant{ANALYSIS}{FINAL}Yes.",
    f"<|message|>SECRET<|end|>{FINAL}Yes.",
    f"<|channel|>analysis<|message|></think> {TAGGED} `<|end|>` SECRET<|end|>{FINAL}Yes.",
    f"<think>SECRET{FINAL}Yes.",
    "analysisSECRETassistantfinalYes.",
    "analysis用户 SECRET.assistantcommentarySECRETassistantfinalYes.",
    "<|channel>thought\nSECRET\n<channel|>Yes.<turn|>",
    "<|begin_of_thought|>SECRET<|end_of_thought|>\n<|begin_of_solution|>Yes.<|end_of_solution|>",
    "<|START_THINKING|>SECRET<|END_THINKING|><|START_RESPONSE|>Yes.<|END_RESPONSE|>",
    "<mm:think>SECRET</mm:think>Yes.",
    "<think>SECRET</think><|begin_of_box|>Yes.<|end_of_box|>",
    "<think>Close with `</think>`. SECRET</think>Yes.",
    "<think>```\nSECRET `a</think>Yes.",
    f"<think>SECRET {TAGGED}</think>Yes.",
    "Yes.<|channel>thought SECRET",
]
# Only the closing mark tells that these were reasoning, so a stream has to take them back.
OPENED_BY_THE_TEMPLATE = [
    f"SECRET<|end|>{FINAL}Yes.",
    "SECRETassistantfinalYes.",
    "thought\nSECRET<channel|>Yes.",
    "SECRET<|END_THINKING|><|START_TEXT|>Yes.<|END_TEXT|>",
    "SECRET\n```py\nx = 1\n</think>\n\nYes.",
    f"SECRET {TAGGED}</think>Yes.",
    "SECRET <tool_call>{broken</think>Yes.",
]
LEAKED_TOKENS = [
    *(f"Yes.{token}" for token in ("<|im_end|>", "<|eot_id|>", "<end_of_turn>\n", "<|end|>")),
    "<|im_start|>assistant\nYes.<|im_end|>\n<|im_start|>user\nGo on.",
    "<|start_header_id|>assistant<|end_header_id|>\n\nYes.",
    "<|message|>Yes.<|return|>",
    "final<|message|>Yes.",
]
SPOKEN_OF = [
    "Use `<|channel|>analysis<|message|>` and then `<|end|>`.",
    f"It wrote `x = '{TAGGED}'` there.",
    f"It wrote ``a ` {TAGGED}`` there.",
    f"Like so:\n```xml\n{TAGGED}\n<think>x</think>\n\n<|im_end|>\n```\nSee?",
    f"Like so: ```\n{ANALYSIS}{FINAL}Yes.\n```",
    f"~~~\n{TAGGED}\n~~~",
    '```py\ntext.split("</think>")\n```',
    f"```json\n{CALL}\n```",
    "The <tool_call> tag opens a call, and </tool_call> closes it.",
    "analysis of the data, finally, by an assistant to the mayor",
    '{"name": "Ann", "age": 3}',
    "[S1] says that a < b, and <b>so</b> do I ~ roughly.",
]
ADDITIONS = {
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "unclosed": f"<tool_call>{CALL}",
    "extra brace": f"<tool_call>{CALL}}}</tool_call>",
    "python dict": "<tool_call>{'name': 'add', 'arguments': {'a': 1, 'b': 2}}</tool_call>",
    "qwen": "<tool_call>\n<function=add>\n<parameter=a>\n1\n</parameter>\n"
    "<parameter=b>\n2\n</parameter>\n</function>\n</tool_call>",
    "qwen, bare": "<function=add><parameter=a>1</parameter><parameter=b>2</parameter></function>",
    "harmony": f"{ANALYSIS}{NEXT}<|channel|>commentary to=functions.add <|constrain|>json"
    f"<|message|>{SUM}<|call|>",
    "harmony, role": f" to=functions.add<|channel|>commentary json<|message|>{SUM}",
    "harmony, stripped": f"analysisSECRETassistantcommentary to=functions.add json{SUM}",
    "harmony, recipient alone": f"to=functions.add {SUM}",
    "mistral": f"[TOOL_CALLS] [{CALL}]",
    "mistral, named": f"[TOOL_CALLS]add[ARGS]{SUM}",
    "llama": f'<|python_tag|>{{"name": "add", "parameters": {SUM}}}<|eom_id|>',
    "llama, function": f"<function=add>{SUM}</function>",
    "llama, built in": "<|python_tag|>add.call(a=1, b=2)",
    "deepseek": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>add\n"
    f"```json\n{SUM}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek, short": f"<｜tool▁call▁begin｜>add<｜tool▁sep｜>{SUM}<｜tool▁call▁end｜>",
    "dsml": '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="add">\n'
    '<｜DSML｜parameter name="a" string="false">1</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="b" string="false">2</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.add:0"
    f"<|tool_call_argument_begin|>{SUM}<|tool_call_end|><|tool_calls_section_end|>",
    "glm": "<tool_call>add\n<arg_key>a</arg_key><arg_value>1</arg_value>\n"
    "<arg_key>b</arg_key>\n<arg_value>2</arg_value>\n</tool_call>",
    "gemma": '<|tool_call>call:add{a:1,b:<|"|>2<|"|>}<tool_call|><|tool_response>',
    "gemma, after thought": "<|channel>thought\nSECRET<channel|>call:add{a:1,b:2}",
    "cohere": f'<|START_ACTION|>[{{"tool_name": "add", "parameters": {SUM}}}]<|END_ACTION|>',
    "liquid": "<|tool_call_start|>[add(a=1, b=2)]<|tool_call_end|>",
}


def streamed(raw, chance):
    """What a listener has at the end, and all that it was ever shown."""
    cleaner, shown, ever, at = Cleaner(Agent("Ann"), {"bo"}, verbatim=False), "", "", 0
    while at <= len(raw):
        size, restarts = chance.choice((1, 1, 2, 5, 30)), cleaner.restarts
        fresh = cleaner.feed(raw[at : at + size]) if at < len(raw) else cleaner.rest()
        shown, ever = shown * (restarts == cleaner.restarts) + fresh, ever + fresh
        at = min(at + size, len(raw)) if at < len(raw) else at + 1
    return shown, ever


@pytest.mark.parametrize("raw", REASONED + OPENED_BY_THE_TEMPLATE)
def test_reasoning_is_not_heard_and_calls_nothing(raw):
    assert (without_reasoning(raw), list(split(raw).calls)) == ("Yes.", [])
    assert "SECRET" in reasoning_in(raw)
    assert "Yes." not in reasoning_in(raw)


@pytest.mark.parametrize(
    "raw",
    [
        "<|channel|>analysis<|message|>SECRET",
        "analysisSECRET",
        "<think>SECRET",
        "<|channel>thought\nSECRET",
        f"{ANALYSIS}{NEXT}<|channel|>",
    ],
)
def test_a_reply_cut_off_in_its_reasoning_is_all_reasoning(raw):
    assert (without_reasoning(raw), reasoning_in(raw)) == ("", "SECRET")


@pytest.mark.parametrize("raw", LEAKED_TOKENS)
def test_special_tokens_are_dropped(raw):
    assert (without_reasoning(raw), reasoning_in(raw)) == ("Yes.", "")


@pytest.mark.parametrize("raw", SPOKEN_OF)
def test_markup_that_is_spoken_of_stays_text(raw):
    assert (without_reasoning(raw), reasoning_in(raw), list(split(raw).calls)) == (raw, "", [])


@pytest.mark.parametrize(
    ("raw", "heard"),
    [
        ("It`s so.<think>SECRET `x`</think>", "It`s so."),
        ("A `stray<think>SECRET</think>\nB`", "A `stray\nB`"),
        ("```\nx\n```<think>SECRET</think>", "```\nx\n```"),
        ("```\nx<|im_end|>", "```\nx"),
    ],
)
def test_markup_beside_code_is_still_markup(raw, heard):
    assert without_reasoning(raw) == heard


@pytest.mark.parametrize("form", ADDITIONS)
def test_a_written_call_is_read_and_not_heard(form):
    ((name, arguments),) = split(ADDITIONS[form]).calls
    numbers = {key: int(value) for key, value in json.loads(arguments).items()}
    assert (name, numbers, without_reasoning(ADDITIONS[form])) == ("add", {"a": 1, "b": 2}, "")


def test_prose_around_several_calls_is_kept():
    parts = split(f"One. {TAGGED}\n{TAGGED}Two. <tool_call>{CALL} Three.")
    assert (parts.speech, len(parts.calls)) == ("One. Two.  Three.", 3)


@pytest.mark.parametrize(
    "form",
    [
        "<tool_call>" + json.dumps({"name": "say", "arguments": {"text": "TEXT"}}) + "</tool_call>",
        "<function=say>\n<parameter=text>\nTEXT\n</parameter>\n</function>",
    ],
)
def test_markup_inside_an_argument_is_part_of_it(form):
    text = "  a: {<think>}</tool_call> `b"
    parts = split(form.replace("TEXT", text))
    assert (parts.speech, json.loads(parts.calls[0].arguments)) == ("", {"text": text})


def test_any_chunking_gives_the_whole_text_and_never_shows_a_secret():
    chance, hidden = random.Random(0), [*REASONED, *ADDITIONS.values()]
    for raw in [*hidden, *OPENED_BY_THE_TEMPLATE, *LEAKED_TOKENS, *SPOKEN_OF]:
        for _ in range(10):
            shown, ever = streamed(raw, chance)
            assert shown == without_reasoning(raw), raw
            assert raw not in hidden or ever == shown, raw


def test_any_mixture_of_marks_streams_as_it_reads_whole():
    chance = random.Random(1)
    pieces = [
        *("tea", " ", "\n", "\n\n", "`", "```", "~~~", "<", "[", "{", "}", "Bo:", "json", SUM),
        *("<think>", "</think>", "[THINK]", "[/THINK]", "<|channel>", "thought", "<channel|>"),
        *("<|start|>", "<|channel|>", "<|message|>", "<|end|>", "<|constrain|>", "<|im_start|>"),
        *("assistant", "analysis", "commentary", "final", "user", " to=functions.add", FINAL),
        *("<tool_call>", "</tool_call>", "[TOOL_CALLS]", "<function=add>", "call:add", TAGGED),
    ]
    for _ in range(3000):
        raw = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        assert streamed(raw, chance)[0] == clean(raw, Agent("Ann"), {"bo"}, verbatim=False).text, (
            raw
        )


def test_a_bare_call_is_not_streamed():
    assert streamed(f"<think>x</think>\n{CALL}", random.Random(0)) == ("", "")


@pytest.mark.parametrize(
    "piece",
    ["<", "` ", "<|channel|>", "<|message|>", "<tool_call>{", "<tool_call></tool_call>", "<think>"],
)
def test_cost_is_linear(piece):
    def seconds(count):
        began = time.process_time()
        split("x" + piece * count)
        return time.process_time() - began

    assert seconds(20_000) < 30 * seconds(2000) + 0.1


def test_json_inside_reasoning_is_not_the_typed_answer():
    raw = f'<|channel|>analysis<|message|>{{"n": 1}}<|end|>{FINAL}{{"n": 2}}<|return|>'
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}

    async def protocol(floor):
        return (await floor.ask("Ann", "Count.", schema=schema)).data

    assert talk_of([raw], "Ann", protocol=protocol)[0].run().result == {"n": 2}


async def test_channel_reasoning_reaches_no_seat_and_no_listener():
    talk, model = talk_of({"Ann": f"{ANALYSIS}{FINAL}Yes.", "Bo": "No."}, "Ann", "Bo")
    tokens = [event.text async for event in talk.stream(2) if event.type == "token"]
    assert "".join(tokens) == "Yes.No."
    assert "Yes." in prompts_to(model, "Bo")[0]
    assert "SECRET" not in prompts_to(model, "Bo")[0]


@pytest.mark.parametrize(
    "text", ["Some use <think> tags. Buy it.", "有的模型用<think>标签。买吧。"]
)
def test_a_tag_that_a_sentence_speaks_of_opens_nothing(text):
    splitter = Splitter()
    streamed = "".join(map(splitter.feed, text)) + splitter.feed("", last=True)
    assert streamed == split(text).speech == text
