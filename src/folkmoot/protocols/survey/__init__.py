"""The survey protocol, and the statistics that its result and the bench share."""

from folkmoot.protocols.survey.questionnaire import Questionnaire

__all__ = ["Questionnaire"]
