"""Finds the answer in a model's reply, and says whether two answers are the same."""

from folkmoot.answers.comparing import extract_answer, same_answer

__all__ = ["extract_answer", "same_answer"]
