"""Failures that a user can put right. Each message is one sentence naming the cause."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# How Linux, macOS and Windows say that a system library is missing.
_MISSING_LIBRARIES = {
    r"libgomp\S*: cannot open": (
        "the OpenMP library libgomp is missing; run 'sudo apt-get install libgomp1', or your "
        "system's equivalent"
    ),
    r"Library not loaded: \S*libomp": (
        "the OpenMP library libomp is missing; run 'brew install libomp' (Homebrew is at brew.sh)"
    ),
    r"(\S+): cannot open shared object": "the system library {} is missing; install its package",
    r"Library not loaded: (\S+)": "the system library {} is missing; install its package",
    r"DLL load failed while importing (\w+)|Could not find module '(?:[^']*\\)?([^']+)'": (
        "{} cannot be loaded; install Microsoft's Visual C++ Redistributable (x64)"
    ),
}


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


def missing_library(error: Exception) -> str | None:
    """A phrase that names the library and how to get it, if the lack of one caused the error."""
    if isinstance(error, ImportError | OSError):
        for pattern, phrase in _MISSING_LIBRARIES.items():
            if found := re.search(pattern, str(error)):
                return phrase.format(*filter(None, found.groups()))
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"the Python package {error.name} is missing; install gazelab again"
    return None


def is_fault(error: Exception) -> bool:
    """Whether the code is to blame, and not the computer or the input."""
    return not (isinstance(error, GazelabError | OSError | MemoryError) or missing_library(error))


def describe_failure(error: Exception) -> str:
    """Any error as a phrase, with its fix where that is known."""
    if isinstance(error, MemoryError):
        return "there is not enough memory; close other programs"
    if is_fault(error):
        return f"it met a fault in gazelab ({type(error).__name__}: {reason(error)})"
    return missing_library(error) or reason(error)
