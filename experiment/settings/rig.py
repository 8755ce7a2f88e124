"""The rig file: what belongs to one lab's computer, rather than to a study."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import tomlkit
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from experiment.display import Monitor
from experiment.settings.base import LocalPath, Settings
from tracker import GazelabError, Screen, devices
from tracker.files.text import read_text

DEFAULT_FILE = Path("rig.toml")

_MM_IN = {
    **dict.fromkeys(("mm", "millimetre", "millimeter"), 1.0),
    **dict.fromkeys(("cm", "centimetre", "centimeter"), 10.0),
    **dict.fromkeys(("m", "metre", "meter"), 1000.0),
    **dict.fromkeys(("in", "inch", "inche", '"', "\u201d", "\u2033"), 25.4),
}
_LENGTH = re.compile(r"(\d+(?:[.,]\d*)?|[.,]\d+)\s*(\D*?)s?\.?")
_PUBLISH = re.compile(r"(?:(?:tcp|e?pgm|wss?)://[^\s/]+:)?0*([1-9][0-9]{0,4})|ipc://\S+")


def length_mm(typed: str, unit: str = "mm") -> float:
    """A length as people write one, such as 53,1 cm or 21". A bare number is in `unit`."""
    found = _LENGTH.fullmatch(typed.strip().lower())
    if not found or (found[2] or unit) not in _MM_IN:
        raise ValueError(f"'{typed.strip()}' is not a length; write it like 65 cm, 650 mm or 26 in")
    return round(float(found[1].replace(",", ".")) * _MM_IN[found[2] or unit], 1)


def publish_place(given: Any) -> int | str | None:
    """A port, or a ZeroMQ address that other programs can reach. ZeroMQ wraps large ports round."""
    if not given:
        return None
    found = _PUBLISH.fullmatch(text := str(given).strip())
    if not found or int(found[1] or 0) >= 1 << 16:
        raise ValueError(
            f"'{text}' is neither a port from 1 to 65535 nor an address like "
            "tcp://127.0.0.1:5556; leave it out to publish nothing"
        )
    return int(text) if text.isdigit() else text


def _well_formed(address: str) -> str:
    try:
        if address:
            devices.check_address(address)
    except GazelabError as error:
        raise ValueError(error) from error
    return address


def _in_mm(given: Any) -> Any:
    return length_mm(given) if isinstance(given, str) else given


def _none_if_blank(given: Any) -> Any:
    return (given.strip() or None) if isinstance(given, str) else given


_Length = Annotated[float | None, BeforeValidator(_in_mm)]


class Rig(Settings):
    tracker: Annotated[str, AfterValidator(_well_formed)] | None = None
    publish: Annotated[int | str | None, PlainValidator(publish_place)] = None
    lsl_markers: str | None = None
    backup: Annotated[LocalPath | None, BeforeValidator(_none_if_blank)] = None
    """A second folder, to which each session is copied when it ends."""
    screen_number: int = Field(default=1, ge=1)
    # The bounds catch centimetres, inches and metres.
    width_mm: _Length = Field(default=None, ge=120, le=10_000)
    height_mm: _Length = Field(default=None, ge=70, le=10_000)
    distance_mm: _Length = Field(default=None, ge=200, le=10_000)
    width_px: int | None = Field(default=None, ge=320, le=16_384)
    height_px: int | None = Field(default=None, ge=240, le=16_384)

    @model_validator(mode="after")
    def _measured_together(self) -> Self:
        for pair in (("width_mm", "height_mm"), ("width_px", "height_px")):
            missing = [name for name in pair if getattr(self, name) is None]
            if len(missing) == 1:
                raise ValueError(f"{missing[0]} is missing; give both {' and '.join(pair)}")
        return self

    @classmethod
    def find(cls, path: Path | None) -> Self:
        """The named file, or `rig.toml` in the current folder, or nothing."""
        return cls.from_file(path or DEFAULT_FILE) if path or DEFAULT_FILE.exists() else cls()

    @property
    def size_px(self) -> tuple[int, int] | None:
        return (self.width_px, self.height_px) if self.width_px and self.height_px else None

    def with_size_of(self, monitor: Monitor | None) -> Self:
        """With the size that the monitor reports, unless the picture was measured."""
        if self.width_mm or not monitor:
            return self
        return self.model_copy(
            update={"width_mm": monitor.width_mm, "height_mm": monitor.height_mm}
        )

    def missing_lengths(self, monitor: Monitor | None) -> list[str]:
        """The keys without which degrees would rest on an assumed screen."""
        known = self.with_size_of(monitor)
        return [key for key in ("width_mm", "height_mm", "distance_mm") if not getattr(known, key)]

    def whole_screen(self, monitor: Monitor) -> tuple[int, int]:
        size = monitor.width_px, monitor.height_px
        if self.size_px not in (None, size):
            raise GazelabError(
                f"Screen {monitor.number} is {size[0]}x{size[1]}, but the rig file says "
                f"{self.width_px}x{self.height_px}; correct the resolution or screen_number."
            )
        return size

    def screen(self, size_px: tuple[int, int], monitor_px: tuple[int, int] | None = None) -> Screen:
        """The geometry of an area of `size_px`, which may be less than the whole monitor."""
        if self.width_mm is None or self.height_mm is None:
            return Screen(*size_px, distance_mm=self.distance_mm)
        whole = monitor_px or self.size_px or size_px
        if not 0.85 < (self.width_mm / self.height_mm) / (whole[0] / whole[1]) < 1.18:
            raise GazelabError(
                f"The rig's width_mm and height_mm ({self.width_mm:g} by {self.height_mm:g}) are "
                f"not the shape of a {whole[0]}x{whole[1]} screen; measure the picture again."
            )
        width_mm, height_mm = self.width_mm / whole[0], self.height_mm / whole[1]
        size_mm = round(width_mm * size_px[0], 1), round(height_mm * size_px[1], 1)
        return Screen(*size_px, *size_mm, self.distance_mm)


def save_rig(path: Path, values: Mapping[str, float]) -> None:
    """Adds keys to the file, or makes it. All else in it stays, comments too."""
    document = tomlkit.parse(read_text(path, limit_mb=1) if path.exists() else "")
    document.update(values)
    path.write_bytes(tomlkit.dumps(document).encode())
