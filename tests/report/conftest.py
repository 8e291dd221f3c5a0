import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from folkmoot import Agent, Conversation
from folkmoot.report import spans
from folkmoot.testing import ScriptedModel


@pytest.fixture
def emitted():
    def finished_spans(events, **options):
        exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        spans(events, provider, **options)
        return exporter.get_finished_spans()

    return finished_spans


@pytest.fixture
def saying():
    """The log of a run in which Ada says the given text, and Bo agrees."""

    def log(text, topic="Buses", name="Ada"):
        model = ScriptedModel({name: text, "Bo": "Agreed."})
        talk = Conversation([Agent(name, verbatim=True), Agent("Bo")], topic, model=model)
        talk.run(2)
        return talk.events

    return log


@pytest.fixture
def intrigue():
    """A log with a whisper, an answer off the record, a secret ballot and a change of stance."""

    def script(request):
        if request.schema:
            return {"choice": "tram" if request.seat == "Cy" else "bus"}
        cue = request.turns[-1].text
        return next((f"{word}-REPLY" for word in ("WHISPER", "ASIDE") if word in cue[-20:]), "Hi.")

    async def protocol(floor):
        await floor.ask("Cy")
        whisper = await floor.ask("Ada", "WHISPER", audience=["Bo"])
        await floor.ask("Bo", "ASIDE", remember=False)
        shift = {"seat": "Bo", "from": {"stance": "for"}, "to": {"stance": "against"}}
        await floor.note("Bo: stance for -> against", {"shift": shift | {"moved_by": "Ada"}})
        await floor.vote(["bus", "tram"], "Which?", secret=True)
        return whisper

    seats = [Agent(name) for name in ("Ada", "Bo", "Cy")]
    model = ScriptedModel(script, tokens=(100, 10))
    talk = Conversation(seats, "PRIVATE-TOPIC", model=model, protocol=protocol)
    assert talk.run().status == "finished"
    return talk.events
