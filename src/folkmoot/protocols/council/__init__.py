"""A council: it frames a decision, hears several viewpoints, votes in secret and writes a memo."""

from folkmoot.protocols.council.council import Council

__all__ = ["Council"]
