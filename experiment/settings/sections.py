"""The parts of a protocol that all its blocks share."""

from typing import Annotated, Any, Literal

from PIL import ImageColor
from pydantic import AfterValidator, BeforeValidator, Field

from experiment.settings.base import LocalPath, Settings
from stimuli.images import Fit


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)


class Images(Settings):
    folder: LocalPath | None = None
    fit: Annotated[Fit, AnyCase] = "stretch"


def _is_colour(name: str) -> str:
    ImageColor.getrgb(name)
    return name


Colour = Annotated[str, AfterValidator(_is_colour)]


class Passages(Settings):
    source: LocalPath | None = None
    font_px: int | None = Field(default=None, ge=6, le=400)
    line_spacing: float = Field(default=1.55, ge=1, le=10)
    colour: Colour = "black"


class Calibration(Settings):
    points: Literal[5, 9] = 9
    correct: bool = False
    max_error_deg: float = Field(default=1.0, gt=0)
    max_target_error_deg: float = Field(default=2.5, gt=0)
    max_precision_deg: float = Field(default=0.5, gt=0)
    max_loss: float = Field(default=0.2, ge=0, le=1)
    max_drift_deg: float = Field(default=2.0, gt=0)
