"""Hands a call to the next model when one cannot answer."""

from collections.abc import Sequence

from folkmoot.core.model import Model, ModelFault, Reply, Request


class Fallback:
    """Tries each model in order. It plans for the worst of them, since any may answer."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._models = models
        self.takes_tools = all(model.takes_tools for model in models)
        self.takes_images = all(model.takes_images for model in models)

    @property
    def name(self) -> str:
        return self._models[0].name

    @property
    def endpoint(self) -> str:
        return " or ".join(dict.fromkeys(model.endpoint for model in self._models))

    @property
    def window(self) -> int | None:
        return min(filter(None, (model.window for model in self._models)), default=None)

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        costs = [model.cost(input_tokens, output_tokens) for model in self._models]
        return None if None in costs else max(cost or 0.0 for cost in costs)

    async def __call__(self, request: Request) -> Reply:
        for model, spare in zip(self._models, self._models[1:], strict=False):
            try:
                return await model(request)
            except ModelFault as fault:
                # These are about the prompt, and the model is well.
                if fault.kind in ("overflow", "refused"):
                    raise
                if request.on_retry:
                    request.on_retry(model.name, f"{fault} Falling back to {spare.name}.", 0.0)
        return await self._models[-1](request)
