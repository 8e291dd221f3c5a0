"""The models that run on this computer with no server and no key: `local` and `local:...`."""

from folkmoot.models.embedded.embedder import EmbeddedEmbedder
from folkmoot.models.embedded.findings import diagnose
from folkmoot.models.embedded.model import EmbeddedModel

__all__ = ["EmbeddedEmbedder", "EmbeddedModel", "diagnose"]
