"""Strict settings from TOML, with errors that name the file, the key and the fix."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from tracker.errors import GazelabError, suggest
from tracker.files.text import read_text

_LONG_KEY = re.compile(r"""(?<![\w"'-])(?:[\w"'-]++[ \t]*+\.[ \t]*+){50}""")
_TYPING_SLIPS = {
    r"[\u201c\u201d\u201e\u2018\u2019]": "use straight quotation marks",
    r"\xa0": "retype its spaces, of which one is a no-break space",
    r"=\s*-?\d+,\d": "write numbers with a decimal point, like 531.5",
    r'".*\\': "put Windows paths in single quotes",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*\d[\d.]*\s*[a-z]+\s*$": "write the number without its unit",
    r"=\s*[^\W\d]": "put text in quotation marks",
}


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder", Path())
    return (folder / path.expanduser()).resolve()  # type: ignore[no-any-return]


LocalPath = Annotated[Path, AfterValidator(_beside_the_file)]
"""A path that counts from the folder of the file that names it."""


def key(default: Any, meaning: str, example: object = None, **limits: Any) -> Any:
    """A setting. `gazelab new` prints its meaning, and its example if it has no default."""
    return Field(default, description=meaning, examples=[example], **limits)


def plain_key(name: str) -> str:
    return name.strip().lower().replace("-", "_")


class Mistake(NamedTuple):
    place: Sequence[str | int]
    """The keys and list positions that lead to it."""
    message: str


class SettingsError(GazelabError):
    def __init__(self, path: Path, mistakes: Sequence[Mistake]) -> None:
        text = "; also ".join(mistake.message for mistake in mistakes)
        super().__init__(f"{path}: {text}{'' if text[-1] == '?' else '.'}")
        self.mistakes = mistakes


class _Stray(NamedTuple):
    """Stands for the value of a key that has no place, so that validation reports all of them."""

    message: str


class Settings(BaseModel):
    """Keys match in any letter case. An unknown key is an error, never ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        settings: dict[str, Any] = {}
        for name, value in given.items():
            if (plain := plain_key(name)) not in cls.model_fields:
                hint = suggest(plain, cls.model_fields).rstrip(".")
                settings[name] = _Stray(f"there is no key '{name}'; {hint}")
            elif plain in settings:
                settings[f"{name} "] = _Stray(f"'{name}' is given twice; remove one")
            else:
                settings[plain] = value
        return settings

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls.from_content(read_toml(path), path)

    @classmethod
    def from_content(cls, content: dict[str, Any], path: Path) -> Self:
        try:
            return cls.model_validate(content, context={"folder": path.parent})
        except ValidationError as error:
            mistakes = [Mistake(each["loc"], _describe(each)) for each in error.errors()]
            raise SettingsError(path, mistakes) from error


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, limit_mb=1)
    too_deep = GazelabError(f"{path} is nested too deeply; check its brackets and dotted keys.")
    if _LONG_KEY.search(text):  # the parser's memory grows with the square of a key's parts
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise too_deep from error
    except ValueError as error:
        raise GazelabError(f"{path} is not valid TOML: {error}{_hint(text, error)}.") from error


def _hint(text: str, error: ValueError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1][:1000]
    return next((f"; {fix}" for slip, fix in _TYPING_SLIPS.items() if re.search(slip, line)), "")


def _describe(problem: Any) -> str:
    parts = [f"{part + 1}" if isinstance(part, int) else part for part in problem["loc"]]
    place, given = " ".join(parts), problem["input"]
    if problem["type"] == "missing":
        return f"{place} is missing; add it"
    if isinstance(given, _Stray):
        return f"in {' '.join(parts[:-1])}, {given.message}" if parts[1:] else given.message
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"]).rstrip(".")
        return f"in {place}, {message}" if place else message
    if problem["type"] in ("list_type", "tuple_type") and isinstance(given, dict):
        return f"write [[{place}]] with double brackets"
    return f"{place}{problem['msg'].removeprefix('Input')}, not {str(given)[:60]!r}"
