"""Strict settings from TOML, with errors that name the file, the key and the fix."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from tracker.errors import GazelabError, suggest
from tracker.files.text import read_text


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder", Path())
    return (folder / path.expanduser()).resolve()  # type: ignore[no-any-return]


LocalPath = Annotated[Path, AfterValidator(_beside_the_file)]
"""A path that counts from the folder of the file that names it."""


def plain_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


class Settings(BaseModel):
    """Keys match in any letter case. An unknown key is an error, never ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        settings = {}
        for key, value in given.items():
            if (plain := plain_key(key)) not in cls.model_fields:
                raise ValueError(f"there is no key '{key}'; {suggest(plain, cls.model_fields)}")
            if plain in settings:
                raise ValueError(f"'{key}' is given twice; remove one")
            settings[plain] = value
        return settings

    @classmethod
    def from_file(cls, path: Path) -> Self:
        try:
            content = tomllib.loads(read_text(path, limit_mb=1))
            return cls.model_validate(content, context={"folder": path.parent})
        except tomllib.TOMLDecodeError as error:
            hint = "; put Windows paths in single quotes" if "\\" in str(error) else ""
            raise GazelabError(f"{path} is not valid TOML: {error}{hint}.") from error
        except ValidationError as error:
            problems = "; also ".join(map(_describe, error.errors()))
            raise GazelabError(f"{path}: {problems}{'' if problems[-1] == '?' else '.'}") from error


def _describe(problem: Any) -> str:
    parts = [f"{part + 1}" if isinstance(part, int) else part for part in problem["loc"]]
    key = " ".join(parts)
    if problem["type"] == "missing":
        return f"{key} is missing; add it"
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"]).rstrip(".")
        return f"in {key}, {message}" if key else message
    if problem["type"] in ("list_type", "tuple_type") and isinstance(problem["input"], dict):
        return f"write [[{key}]] with double brackets"
    return f"{key}{problem['msg'].removeprefix('Input')}, not {str(problem['input'])[:60]!r}"
