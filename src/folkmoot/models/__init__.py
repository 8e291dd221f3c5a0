"""Models by name: services, self-hosted servers and the embedded one."""

from folkmoot.models.connections import close_connections
from folkmoot.models.factory import open_embedder, open_model, problems
from folkmoot.models.spec import ModelSpec, Price

__all__ = ["ModelSpec", "Price", "close_connections", "open_embedder", "open_model", "problems"]
