"""A function's parameters: their JSON Schema, and a check of the arguments that a model gives."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaWarningKind

from folkmoot.core.errors import suggest
from folkmoot.core.tool import ToolError


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, and every prompt would pay for them."""

    ignored_warning_kinds: ClassVar[set[JsonSchemaWarningKind]] = {  # type: ignore[misc]
        "skipped-choice",
        "non-serializable-default",
    }

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Parameters:
    def __init__(self, parameters: Sequence[inspect.Parameter], notes: Mapping[str, str]) -> None:
        """The annotations are types by now, not strings. `notes` describe parameters by name."""
        variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        named = [parameter for parameter in parameters if parameter.kind not in variadic]
        takes_more = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        # Fields go by number, since a parameter may be called `json`, `_id` or `model_config`.
        self._names = {f"field_{index}_": each.name for index, each in enumerate(named)}
        fields: dict[str, Any] = dict(zip(self._names, map(_field, named), strict=True))
        config = ConfigDict(extra="allow" if takes_more else "forbid", coerce_numbers_to_str=True)
        self._model = create_model("Arguments", __config__=config, **fields)
        self.schema: dict[str, Any] = self._model.model_json_schema(schema_generator=_Untitled)
        del self.schema["title"]
        for name, described in self.schema["properties"].items():
            if notes.get(name):
                described.setdefault("description", notes[name])

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as the types that were asked for, or a ToolError that says what to mend."""
        try:
            checked = self._model.model_validate(arguments)
        except ValidationError as invalid:
            complaints = [self._complaint(error) for error in invalid.errors()[:5]]
            raise ToolError(" ".join(complaints)) from None
        values = {name: getattr(checked, key) for key, name in self._names.items()}
        return {**(checked.model_extra or {}), **values}

    def _complaint(self, error: Mapping[str, Any]) -> str:
        place = ".".join(map(str, error["loc"]))
        if error["type"] == "missing":
            return f'The argument "{place}" is missing.'
        if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
            hint = suggest(place, self._names.values()) if self._names else "This tool takes none."
            return f'There is no argument "{place}". {hint}'
        return f'The argument "{place}" is wrong: {error["msg"]}.'


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    kind = Any if parameter.annotation is parameter.empty else parameter.annotation
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[kind, Field(alias=parameter.name)], default
