"""The parts of a protocol that all its blocks share."""

from typing import Annotated, Any, Literal

from PIL import ImageColor
from pydantic import AfterValidator, BeforeValidator

from experiment.settings.base import LocalPath, Settings, key
from stimuli.images import Fit


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)


class Images(Settings):
    """The images of every scenario but reading."""

    folder: LocalPath | None = key(
        None, "Holds a folder of images for each concept; otherwise built-in drawings.", "photos"
    )
    fit: Annotated[Fit, AnyCase] = key("stretch", 'Or "crop" or "pad", to make images square.')
    contents: LocalPath | None = key(
        None, "Viewing tasks: a table of each image's objects; otherwise its folder.", "objects.csv"
    )


def _is_colour(name: str) -> str:
    ImageColor.getrgb(name)
    return name


Colour = Annotated[str, AfterValidator(_is_colour)]


class Passages(Settings):
    """The texts of the reading scenario."""

    source: LocalPath | None = key(
        None, "RACE JSON, CSV or XLSX; otherwise the 24 built-in ones.", "passages.xlsx"
    )
    font_px: int | None = key(None, "Otherwise so that about 400 words fit.", 26, ge=6, le=400)
    line_spacing: float = key(1.55, "As a multiple of the font's size.", ge=1, le=10)
    colour: Colour = key("black", "Of the text.")


class Calibration(Settings):
    """Calibration, and what a validation has to reach."""

    points: Literal[5, 9] = key(9, "5 or 9.")
    correct: bool = key(False, "Fit a correction of the gaze to each validation.")
    max_error_deg: float = key(1.0, "The mean over the 12 targets.", gt=0)
    max_target_error_deg: float = key(2.5, "At any one target.", gt=0)
    max_precision_deg: float = key(0.5, "The RMS step between samples.", gt=0)
    max_loss: float = key(0.2, "The share of samples without gaze.", ge=0, le=1)
    max_drift_deg: float = key(2.0, "At the cross; three misses in a row validate again.", gt=0)
