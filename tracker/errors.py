"""Failures that a user can put right. Each message is one sentence naming the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class GazelabError(Exception):
    """A file, setting or device is at fault."""


class TrackerError(GazelabError):
    """A tracker cannot be reached or understood."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of an error message: the likely meaning of a mistyped word, or all the choices."""
    choices = sorted(known)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"use one of {', '.join(choices)}."


def reason(error: Exception) -> str:
    """What went wrong, without an error number, to fit inside a sentence."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text.strip().partition("\n")[0].rstrip(".") or type(error).__name__
