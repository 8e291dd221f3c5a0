"""What the models that wrap another have in common."""

from folkmoot.core.model import Model


class Wrapper:
    """Describes itself as the model inside it does."""

    def __init__(self, inner: Model) -> None:
        self.inner = inner
        self.takes_tools, self.takes_images = inner.takes_tools, inner.takes_images

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def endpoint(self) -> str:
        return self.inner.endpoint

    @property
    def window(self) -> int | None:
        return self.inner.window

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.inner.cost(input_tokens, output_tokens)
