"""A protocol to edit, with every key at its default in a comment."""

import textwrap
from collections.abc import Iterator, Sequence

import tomlkit
from pydantic.fields import FieldInfo

from experiment.scenarios import SCENARIOS
from experiment.settings.base import Settings
from experiment.settings.protocol import Protocol

_OPENING = """\
# A gazelab protocol. Each key below stands at its default, or shows an example if it has none.
# To change one, remove the # before it. Paths count from this file's folder; on Windows, put
# them in single quotes. 'gazelab check FILE' finds mistakes and draws every screen.
"""


def commented_protocol(scenarios: Sequence[str]) -> str:
    lines = [_OPENING, *_keys(Protocol)]
    for name in scenarios:
        block = SCENARIOS[name]
        lines += [*_comment(block.__doc__ or ""), "[[block]]", f'scenario = "{name}"', ""]
        lines += _keys(block)
    for name, field in Protocol.model_fields.items():
        if isinstance(field.default, Settings):
            section = type(field.default)
            lines += [*_comment(section.__doc__ or ""), f"[{name}]", "", *_keys(section, True)]
    return "\n".join(lines).rstrip() + "\n"


def _keys(settings: type[Settings], unexplained_too: bool = False) -> Iterator[str]:
    for name, field in settings.model_fields.items():
        if field.description or unexplained_too:
            yield from _comment(field.description or "")
            yield f"#{name} = {_value(field)}" + "\n" * bool(field.description)


def _value(field: FieldInfo) -> str:
    value = field.examples[0] if field.examples and field.examples[0] else field.default
    if isinstance(value, Settings | dict):
        table = tomlkit.inline_table()
        table.update(dict(value))
        return table.as_string()
    return str(tomlkit.item(value).as_string())


def _comment(text: str) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), 100, initial_indent="# ", subsequent_indent="# ")
