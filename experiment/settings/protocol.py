"""A protocol: the blocks of a session, and the settings that they share."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo

import experiment
from experiment.scenarios import SCENARIOS
from experiment.scenarios.base import Block
from experiment.screens.canvas import BACKGROUND
from experiment.settings.base import LocalPath, Settings, key, plain_key, read_toml
from experiment.settings.quality import Quality
from experiment.settings.sections import Calibration, Colour, Images, Passages
from experiment.settings.texts import Texts
from tracker.errors import GazelabError, suggest
from tracker.lab_code import load_subclass

BUILT_IN = Path(experiment.__file__).parents[1] / "protocols"


def _as_its_scenario(given: Any, info: ValidationInfo) -> Block:
    if isinstance(given, Block):
        return given
    if not isinstance(given, dict):
        raise ValueError("a block must be a [[block]] table")
    plain = {plain_key(name): name for name in given}
    if "scenario" not in plain:
        strays = f" (there is {', '.join(given)})" if given else ""
        raise ValueError(f"the key scenario is missing{strays}; {suggest('', SCENARIOS)}")
    name, module = str(given[plain["scenario"]]), given.get(plain.get("module"))
    try:
        name = name if module else scenario_name(name)
        folder = (info.context or {}).get("folder", Path())
        kind: type[Block] = (
            load_subclass(folder / str(module), Block) if module else SCENARIOS[name]
        )
    except GazelabError as error:
        raise ValueError(str(error).replace("There is", "there is")) from error
    return kind.model_validate(given | {plain["scenario"]: name}, context=info.context)


def scenario_name(given: str) -> str:
    name = plain_key(given).replace("_", "-").replace(" ", "-")
    if name not in SCENARIOS:
        raise GazelabError(f"There is no scenario '{given}'; {suggest(name, SCENARIOS)}")
    return name


class Protocol(Settings):
    name: str = key("", "Participants are counterbalanced by it; otherwise the file's.", "my-study")
    block: list[Annotated[SerializeAsAny[Block], BeforeValidator(_as_its_scenario)]] = Field(
        min_length=1, max_length=100
    )
    days: int = key(1, "How many sessions each participant has.", ge=1, le=1000)
    counterbalance_blocks: bool = key(True, "Vary the blocks' order; otherwise as written.")
    break_between_blocks: bool = key(True, "A break, and then a validation.")
    questionnaire: bool = key(True, "Twelve ratings of the session, at its end.")
    learn_from_truth: bool = key(True, "Models may adapt to the truth of earlier pages.")
    font: LocalPath | None = key(None, "For scripts that DejaVu Sans lacks.", "NotoSansJP.ttf")
    background: Colour = key(BACKGROUND, "Of every screen.")
    images: Images = Images()
    passages: Passages = Passages()
    calibration: Calibration = Calibration()
    quality: Quality = Quality()
    texts: Texts = Texts()

    def __reduce__(self) -> tuple[Any, ...]:
        """As plain data, since another process cannot import a lab's scenario by name."""
        return Protocol.model_validate, (self.model_dump(),)


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_protocol(name: str, passages: Path | None = None) -> Protocol:
    """A built-in protocol's name, or the path of a TOML file. `passages` replaces its own."""
    path = protocol_file(name)
    return resolve_protocol(read_toml(path), path, passages)


def protocol_file(name: str) -> Path:
    if name.lower() in built_in_names():
        return BUILT_IN / f"{name.lower()}.toml"
    if not Path(name).is_file():
        raise GazelabError(
            f"'{name}' is neither a file nor a built-in protocol; {suggest(name, built_in_names())}"
        )
    return Path(name)


def resolve_protocol(content: dict[str, Any], path: Path, passages: Path | None) -> Protocol:
    protocol = Protocol.from_content(content, path)
    source = passages.resolve() if passages else protocol.passages.source
    with_source = protocol.passages.model_copy(update={"source": source})
    return protocol.model_copy(update={"name": protocol.name or path.stem, "passages": with_source})
