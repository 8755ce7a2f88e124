"""Kinds of value, and options that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

NewCommand = Callable[[str, str], ArgumentParser]
"""Takes a command's name and summary. `experiment.commands.NAME.main` then runs it."""
PROTOCOL_HELP = "a built-in name, such as best-choice, or a TOML file"
_ADDRESSES = (
    "gazepoint://HOST:PORT, tobii://, eyelink://HOST, facelab://HOST:PORT, lsl://NAME, "
    "pygaze://TYPE, replay://FILE, driver://FILE.py, mouse or sim"
)


def number(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        whole = "whole " if kind is int else ""
        raise ArgumentTypeError(f"'{text}' is not a {whole}number from {low:,} to {high:,}")

    return parse


def size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{3,5})\s*[x\u00d7*,]\s*(\d{3,5})\s*", text.lower())
    if not found or not (320 <= int(found[1]) <= 16_384 and 240 <= int(found[2]) <= 16_384):
        raise ArgumentTypeError(f"'{text}' is not a size from 320x240 up, such as 1920x1080")
    return int(found[1]), int(found[2])


def add_rig(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--tracker", metavar="ADDRESS", help=_ADDRESSES)
    add("--rig", type=Path, metavar="FILE", help="the rig file (rig.toml, if there is one)")


def add_passages(parser: ArgumentParser) -> None:
    parser.add_argument("--passages", type=Path, metavar="PATH", help="replaces the protocol's")


def add_models(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=Path, action="append", default=[], metavar="FILE", help="a trained model")


def add_study(parser: ArgumentParser, out: str) -> None:
    add = parser.add_argument
    add("study", type=Path, metavar="STUDY", help="a session, a folder of them, or study tables")
    add("--out", type=Path, required=True, metavar=out, help="nothing is ever replaced")
    add("--include-simulated", action="store_true", help="mix simulated data with real")


def add_ratings(parser: ArgumentParser) -> None:
    meaning = "similarity ratings of image pairs (those in the study's folder)"
    parser.add_argument("--ratings", type=Path, metavar="FILE", help=meaning)
