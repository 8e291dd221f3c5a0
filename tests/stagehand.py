"""Small conversations for tests, and a model whose reply depends on its prompt alone."""

import asyncio
import hashlib
import random

from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel

WORDS = ["harbour", "ledger", "orchard", "signal", "timber", "quarry", "meadow", "anvil", "river"]


def seats(*names, **options):
    return [Agent(name, f"Role of {name}.", **options) for name in names or ("Ann", "Bo", "Cy")]


def talk_of(script, *names, topic="Which way?", **options):
    """A conversation on a script, and its model."""
    model = script if isinstance(script, ScriptedModel) else ScriptedModel(script)
    agents = options.pop("agents", None) or seats(*names)
    return Conversation(agents, topic, model=model, **options), model


def text_of(request):
    return "\n".join(turn.text for turn in request.turns)


def prompts_to(model, seat, purpose=None):
    asked = [r for r in model.requests if r.seat == seat and purpose in (None, r.purpose)]
    return [text_of(request) for request in asked]


def said(talk):
    return [(message.speaker, message.content) for message in talk.messages]


def speakers(talk):
    return [message.speaker for message in talk.messages]


def of_type(talk, kind):
    return [event for event in talk.events if event.type == kind]


def babble(request, words=12):
    chance = random.Random(hashlib.sha256(text_of(request).encode()).digest())
    return instance(request.schema, chance) if request.schema else sentence(chance, words)


def sentence(chance, words):
    return " ".join(chance.choices(WORDS, k=words)) + f" {chance.randrange(10**6)}."


def instance(schema, chance):
    if "enum" in schema or "anyOf" in schema:
        picked = chance.choice(schema.get("enum") or schema["anyOf"])
        return picked if "enum" in schema else instance(picked, chance)
    match schema.get("type"):
        case "object":
            return {key: instance(inner, chance) for key, inner in schema["properties"].items()}
        case "array" if "enum" in schema["items"]:
            return chance.sample(schema["items"]["enum"], schema.get("minItems", 1))
        case "array":
            return [instance(schema["items"], chance) for _ in range(schema.get("minItems", 1))]
        case "integer" | "number":
            return chance.randint(schema.get("minimum", 0), schema.get("maximum", 5))
        case "boolean":
            return chance.random() < 0.2
        case "null":
            return None
    return sentence(chance, 4)


def jittery(seed):
    """`babble`, with replies that arrive in a seeded disorder."""
    chance = random.Random(seed)

    async def answer(request):
        for _ in range(chance.randrange(12)):
            await asyncio.sleep(0)
        return babble(request)

    return answer


def typed(answer, speech=babble):
    """Answers typed questions with `answer(request)`, and speaks with `speech`."""
    return lambda request: answer(request) if request.schema else speech(request)


def answer_for(body):
    """`babble`, for a FakeService."""
    chance = random.Random(str(body["messages"]))
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    return instance(schema, chance) if schema else sentence(chance, 8)
