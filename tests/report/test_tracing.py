from opentelemetry.trace import SpanKind, StatusCode


def test_calls_nest_in_turns_and_turns_in_the_run(intrigue, emitted):
    found = emitted(intrigue)
    by_id = {span.context.span_id: span for span in found}
    chats = [span for span in found if span.kind is SpanKind.CLIENT]
    assert sum(span.attributes["gen_ai.usage.input_tokens"] for span in chats) == 600
    for chat in chats:
        turn = by_id[chat.parent.span_id]
        run = by_id[turn.parent.span_id]
        assert turn.name == f"invoke_agent {turn.attributes['gen_ai.agent.name']}"
        assert (run.name, run.parent) == ("invoke_workflow protocol", None)
        assert run.start_time <= turn.start_time <= chat.start_time <= chat.end_time <= run.end_time
        assert chat.attributes["gen_ai.conversation.id"] == intrigue[0].run


def test_spans_hold_no_content(intrigue, emitted):
    text = "".join(span.to_json() for span in emitted(intrigue))
    assert "chat" in text
    assert not any(word in text for word in ("PRIVATE-TOPIC", "REPLY", "WHISPER"))


def test_a_pass_is_an_error(saying, emitted):
    (failed,) = (
        span for span in emitted(saying("")) if span.status.status_code is StatusCode.ERROR
    )
    assert (failed.name, failed.attributes["error.type"]) == ("invoke_agent Ada", "empty")


def test_what_was_emitted_before_is_left_out(saying, emitted):
    log = saying("Yes.")
    first = next(event.seq for event in log if event.type == "message")
    assert [span.name for span in emitted(log, after=first)][1:2] == ["invoke_agent Bo"]
    assert emitted(log, after=len(log)) == ()
