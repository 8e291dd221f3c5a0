"""A seat that has tools is given its schema in the prompt, and not as a response format."""

import json
import random

from fake_service import text_of
from stagehand import instance


def reply(body):
    asked = text_of(body["messages"][-1])
    if "response_format" in body or "JSON Schema:\n" not in asked:
        return None
    return instance(json.loads(asked.partition("JSON Schema:\n")[2]), random.Random(asked))
