"""A team that recruits, decides, executes and evaluates until its work is accepted."""

from folkmoot.protocols.team.team import Team
from folkmoot.protocols.team.work import Work

__all__ = ["Team", "Work"]
