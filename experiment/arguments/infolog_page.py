"""The commands that serve the search page, and score the search."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from experiment.arguments.common import number


def add_actions(action: Callable[[str, str], ArgumentParser]) -> None:
    add = _with_index(action("serve", "open the search page")).add_argument
    add("--port", type=number(int, 0, 65_535), default=0, metavar="N", help="otherwise a free one")
    add("--no-browser", action="store_true", help="only print the page's address")

    add = _with_index(action("evaluate", "score the search, with and without gaze")).add_argument
    add("topics", type=Path, metavar="TOPICS", help="a table of topic, query and relevant")
    add("--json", action="store_true", help="print every topic's figures as JSON")


def _with_index(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("--index", type=Path, required=True, metavar="DIR", help="made by add")
    return parser
