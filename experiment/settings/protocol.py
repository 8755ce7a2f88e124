"""A protocol: the blocks of a session, and the settings that they share."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo

import experiment
from experiment.scenarios import SCENARIOS
from experiment.scenarios.base import Block
from experiment.screens.canvas import BACKGROUND
from experiment.settings.base import LocalPath, Settings, plain_key
from experiment.settings.sections import Calibration, Colour, Images, Passages
from experiment.settings.texts import Texts
from tracker.errors import GazelabError, suggest

BUILT_IN = Path(experiment.__file__).parents[1] / "protocols"


def _as_its_scenario(given: Any, info: ValidationInfo) -> Block:
    if isinstance(given, Block):
        return given
    if not isinstance(given, dict):
        raise ValueError("a block must be a [[block]] table")
    key = next((key for key in given if plain_key(key) == "scenario"), None)
    if key is None:
        strays = f" (there is {', '.join(given)})" if given else ""
        raise ValueError(f"the key scenario is missing{strays}; {suggest('', SCENARIOS)}")
    name = plain_key(str(given[key])).replace("_", "-").replace(" ", "-")
    if name not in SCENARIOS:
        raise ValueError(f"there is no scenario '{given[key]}'; {suggest(name, SCENARIOS)}")
    return SCENARIOS[name].model_validate(given | {key: name}, context=info.context)


class Protocol(Settings):
    name: str = ""
    block: list[Annotated[SerializeAsAny[Block], BeforeValidator(_as_its_scenario)]] = Field(
        min_length=1, max_length=100
    )
    days: int = Field(default=1, ge=1, le=1000)
    counterbalance_blocks: bool = True
    break_between_blocks: bool = True
    questionnaire: bool = True
    learn_from_truth: bool = True
    font: LocalPath | None = None
    background: Colour = BACKGROUND
    images: Images = Images()
    passages: Passages = Passages()
    calibration: Calibration = Calibration()
    texts: Texts = Texts()


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_protocol(name: str, passages: Path | None = None) -> Protocol:
    """A built-in protocol's name, or the path of a TOML file. `passages` replaces its own."""
    if name.lower() in built_in_names():
        path = BUILT_IN / f"{name.lower()}.toml"
    elif not (path := Path(name)).is_file():
        raise GazelabError(
            f"'{name}' is neither a file nor a built-in protocol; {suggest(name, built_in_names())}"
        )
    protocol = Protocol.from_file(path)
    source = passages.resolve() if passages else protocol.passages.source
    with_source = protocol.passages.model_copy(update={"source": source})
    return protocol.model_copy(update={"name": protocol.name or path.stem, "passages": with_source})
