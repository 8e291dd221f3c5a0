"""The JSON Schema that editors check scenario files with."""

import inspect
from dataclasses import is_dataclass
from typing import Any

from folkmoot.core import options
from folkmoot.protocols import PROTOCOLS
from folkmoot.scenario import importing
from folkmoot.scenario.keys import Keys
from folkmoot.seats.cast import MOST_SEATS
from folkmoot.text.templates import templates

_REFERENCE = {"type": "string", "pattern": r"\.py:[^:/\\]+$"}


def json_schema() -> dict[str, Any]:
    """Build the JSON Schema of scenario files, for editors to check them with."""
    schema = options.json_schema(Keys)
    definitions, keys = schema["$defs"], schema["properties"]
    definitions["Seat"]["properties"]["count"]["anyOf"][0]["maximum"] = MOST_SEATS
    definitions["Seat"]["properties"]["python"]["anyOf"][0] = _REFERENCE
    definitions["Seat"]["anyOf"] = [{"required": ["name"]}, {"required": ["personas"]}]
    definitions["Seat"]["properties"]["name"]["minLength"] = 1
    del definitions["Seat"]["properties"]["name"]["default"]
    keys["prompts"]["propertyNames"] = {"enum": list(templates("en"))}
    # YAML's numbers and booleans are read as the text that was typed.
    keys["vars"]["additionalProperties"] = {"type": ["string", "number", "boolean", "null"]}
    keys["$schema"] = {"type": "string", "description": "Where an editor finds this schema."}
    keys["protocol"]["anyOf"] = _protocols(definitions)
    schema |= {"title": "Folkmoot scenario", "patternProperties": {"^x-": {}}}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _protocols(definitions: dict[str, Any]) -> list[dict[str, Any]]:
    """Every form of `protocol`. The definitions that they refer to are added."""
    forms: list[dict[str, Any]] = []
    for kind, protocol in PROTOCOLS.items():
        schema = options.json_schema(protocol)
        definitions |= schema.pop("$defs", {})
        # pydantic leaves out the docstrings of inherited fields.
        for parent in filter(is_dataclass, protocol.__mro__[1:]):
            for key, declared in options.json_schema(parent)["properties"].items():
                if "description" in declared:
                    schema["properties"][key].setdefault("description", declared["description"])
        schema["properties"] = {"type": {"const": kind}, **schema["properties"]}
        schema["description"] = inspect.getdoc(protocol)
        if kind != "rounds":
            schema["required"] = ["type", *schema.get("required", ())]
        definitions[protocol.__name__] = schema
        forms.append({"$ref": f"#/$defs/{protocol.__name__}"})
    # The schema was released with this name for the definition.
    definitions["Happening"] = definitions.pop("ScheduledMessage") | {"title": "Happening"}
    for name in ("Rounds", "Questionnaire"):
        definitions[name]["properties"]["events"]["items"] = {"$ref": "#/$defs/Happening"}
    definitions["Step"]["properties"]["run"]["anyOf"] = [_REFERENCE, {"type": "null"}]
    own = {"type": "object", "properties": {"type": _REFERENCE}, "required": ["type"]}
    prefixed = {"type": "string", "pattern": f"^{importing.PREFIX}"}
    forms.append({"type": "object", "properties": {"type": prefixed}, "required": ["type"]})
    return [{"enum": list(PROTOCOLS)}, _REFERENCE, *forms, own, {"type": "null"}]
