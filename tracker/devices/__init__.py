"""One module per kind of tracker, found by the first part of its address."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tracker.devices.base import Driver
from tracker.errors import TrackerError, suggest
from tracker.lab_code import load_subclass
from tracker.screen import Screen


class Device(NamedTuple):
    driver: str
    """`module:class`, imported only when it is needed."""
    stand_in: str | None = None
    """What to call its gaze, if it does not come from the participant's eyes."""
    calibrates: bool = False
    """Whether its driver answers `Calibrate`."""
    calibration_patience_s: float = 6.0
    """How long one calibration point can last before the tracker is given up on."""


DEVICES = {
    # An EyeLink waits at each target for a steady eye, or for its operator.
    "eyelink": Device(
        "tracker.devices.eyelink.driver:EyeLink", calibrates=True, calibration_patience_s=600.0
    ),
    "facelab": Device("tracker.devices.facelab.driver:FaceLab"),
    "gazepoint": Device("tracker.devices.gazepoint:Gazepoint", calibrates=True),
    "lsl": Device("tracker.devices.lsl.driver:LslStream"),
    "mouse": Device("tracker.devices.mouse:Mouse", "mouse as gaze"),
    "pygaze": Device("tracker.devices.pygaze.driver:PyGaze"),
    "replay": Device("tracker.devices.replay:Replay", "replayed gaze"),
    "sim": Device("tracker.devices.sim:Simulator", "simulated gaze", calibrates=True),
    "tobii": Device(
        "tracker.devices.tobii.driver:Tobii", calibrates=True, calibration_patience_s=40.0
    ),
}
OWN = "driver"
"""`driver://FILE.py?WHERE` names a lab's own driver."""


def parse_address(address: str) -> tuple[str, str]:
    """Split `kind://where`."""
    kind, _, where = address.strip().partition("://")
    if kind.lower() not in (*DEVICES, OWN):
        raise TrackerError(f"'{address}' is not a tracker address; {suggest(kind, DEVICES)}")
    return kind.lower(), where


def check_address(address: str) -> None:
    """Refuse a malformed address. No device, vendor's library or lab's file is touched."""
    kind, where = parse_address(address)
    if kind != OWN:
        _driver(kind).check_address(where)
    elif not where.partition("?")[0]:
        raise TrackerError(f"'{address}' needs the driver's file, as in driver://my_tracker.py.")


def stand_in(address: str) -> str | None:
    return _traits(address).stand_in


def calibrates(address: str) -> bool:
    return _traits(address).calibrates


def calibration_patience_s(address: str) -> float:
    """How long to wait for the next calibration point, or for the result after the last."""
    return _traits(address).calibration_patience_s


def make_driver(address: str, screen: Screen) -> Driver:
    kind, where = parse_address(address)
    if kind == OWN:
        return _own_driver(where)(where.partition("?")[2], screen)
    return _driver(kind)(where, screen)


def _driver(kind: str) -> type[Driver]:
    module, _, name = DEVICES[kind].driver.partition(":")
    driver: type[Driver] = getattr(import_module(module), name)
    return driver


def _traits(address: str) -> Device:
    kind, where = parse_address(address)
    if kind != OWN:
        return DEVICES[kind]
    driver = _own_driver(where)
    return Device(where, getattr(driver, "stand_in", None), getattr(driver, "calibrates", False))


def _own_driver(where: str) -> type[Driver]:
    driver: type[Driver] = load_subclass(Path(where.partition("?")[0]), Driver)
    return driver
