"""Tells the user which `.env` is in use, and where prompts go if not to their provider."""

from collections.abc import Iterable
from contextlib import suppress

from folkmoot.core.errors import InputError
from folkmoot.models.environment import load_dotenv
from folkmoot.models.factory import Given, chain, is_embedded
from folkmoot.models.route import Router


def destinations(models: Iterable[Given], embedders: Iterable[Given] = ()) -> list[str]:
    """A line for the `.env`, and one for each such address. None holds a credential."""
    names: dict[str, dict[str, None]] = {}
    for embeddings, given in [*((False, m) for m in models), *((True, e) for e in embedders)]:
        # A wrong name is reported where the model is opened.
        with suppress(InputError):
            for spec in (each for one in chain(given) for each in one.by_endpoint()):
                router = None if is_embedded(spec) else Router(spec, embeddings=embeddings)
                if router and (address := router.foreign_address()):
                    names.setdefault(address, {})[spec.name] = None
    lines = [f"Using the settings in {dotenv}."] if (dotenv := load_dotenv()) else []
    return lines + [f"Calls to {', '.join(names[at])} go to {at}" for at in names]
