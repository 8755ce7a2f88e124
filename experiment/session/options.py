"""All that an operator has chosen for a session."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from experiment.display import Monitor
from experiment.settings.protocol import Protocol
from experiment.settings.rig import Rig
from tracker import Screen, devices
from tracker.acquisition.commands import Sharing


@dataclass(frozen=True)
class Options:
    protocol: Protocol
    address: str
    screen: Screen
    monitor: Monitor | None = None
    """None runs with no window."""
    rig: Rig = field(default_factory=Rig)
    seed: int | None = None
    pages: int | None = None
    models: Sequence[Path] = ()
    calibrate: bool = True
    autopilot: bool = False
    human_pace: bool = False
    sharing: Sharing = field(default_factory=Sharing)
    preview: Path | None = None
    """Where to save the screens as pictures, with no banner."""
    found_stand_in: str | None = None
    """What the tracker turned out to be, where its address does not tell, as with the emulator."""

    @property
    def simulated_eyes(self) -> bool:
        return devices.parse_address(self.address)[0] == "sim"

    @property
    def virtual_clock(self) -> bool:
        return self.simulated_eyes and self.autopilot and not self.human_pace

    @property
    def stand_in(self) -> str | None:
        """Why the session is not data from a person, if it is not."""
        gaze = devices.stand_in(self.address) or self.found_stand_in
        reasons = [gaze, "autopilot" if self.autopilot else None]
        return ", ".join(filter(None, reasons)) or None
