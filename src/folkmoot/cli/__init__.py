"""The `folkmoot` command. docs/cli.md is its manual."""

from folkmoot.cli.app import main

__all__ = ["main"]
