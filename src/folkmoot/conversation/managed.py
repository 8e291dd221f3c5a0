"""A conversation that is one of many, whose caller names its run and meters its models."""

from collections.abc import Callable
from typing import Any, Self

from folkmoot.conversation.conversation import Conversation
from folkmoot.core.events import Setup
from folkmoot.core.model import Model
from folkmoot.engine.run import Mode
from folkmoot.scenario import Scenario
from folkmoot.store import RunStore


class ManagedConversation(Conversation):
    """For the bench, which checks a scenario's files once for all of its runs."""

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        store: RunStore,
        run_id: str,
        *,
        seed: int,
        cache: bool,
        wrap_model: Callable[[Model], Model],
    ) -> Self:
        """Start the run, or go on with it. It has this seed, and a workspace of its own."""
        with scenario.locating():
            own: dict[str, Any] = {
                "seed": seed,
                "workspace": None,
                "store": store,
                "cache": cache,
            }
            talk = cls(**scenario.options() | own)
        talk._held.assembly.cast.wrap_models(wrap_model)
        if events := store.events(run_id):
            talk._held.attach(run_id, events, Mode.RESUME)
        else:
            talk._held.attach(run_id, [])
            setup = Setup(scenario=scenario.data, folder=str(scenario.folder))
            talk._held.driver.preface.append(setup)
        return talk

    @classmethod
    def rehearsing(
        cls, scenario: Scenario, seed: int, wrap_model: Callable[[Model], Model]
    ) -> Self:
        """A run that is stored nowhere, and in which `Floor.record` runs nothing."""
        own: dict[str, Any] = {"seed": seed}
        talk = cls(**scenario.options() | own)
        talk._held.assembly.cast.wrap_models(wrap_model)
        talk._run.services.effects.rehearsing = True
        return talk

    @property
    def has_own_result(self) -> bool:
        """Whether its protocol has set a result. Otherwise the last thing said stands as one."""
        conclusion = self._run.root.conclusion
        return bool(conclusion and conclusion.value)
