"""Starts and resumes sessions, one at a time."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from experiment.commands.setup import find_tracker
from experiment.console import choices, participants
from experiment.console.catalogue import Catalogue
from experiment.console.jobs import Job
from experiment.session.history import History
from experiment.session.plan import GROUPS, fresh_seed
from experiment.session.progress import check_resumable
from experiment.settings.rig import Rig
from tracker import GazelabError, devices

Mode = Literal["participant", "rehearsal", "autopilot"]


@dataclass
class Launch:
    job: Job
    session: str | None = None
    """Known once its first screen is up."""
    key: str = field(default_factory=secrets.token_hex)


class Launcher:
    def __init__(self, catalogue: Catalogue, rig_file: Path) -> None:
        self._catalogue, self._rig_file = catalogue, rig_file
        self._rig_in_use = threading.Lock()
        self.last: Launch | None = None

    @property
    def starting(self) -> bool:
        return bool(self.last and not self.last.session and self.last.job.running)

    def has_begun(self, session: str) -> None:
        if self.last and not self.last.session:
            # A launch that failed earlier says nothing of one that was made in a terminal since.
            self.last = Launch(self.last.job, session) if self.last.job.running else None

    @contextmanager
    def alone(self) -> Iterator[None]:
        """For whatever needs the tracker or the participant's screen."""
        if not self._rig_in_use.acquire(blocking=False):
            raise GazelabError("The rig is being tried, or a session is starting; wait a moment.")
        try:
            self._catalogue.scan()
            if self._catalogue.running or (self.last and self.last.job.running):
                raise GazelabError("A session is running; wait for its end, or end it first.")
            yield
        finally:
            self._rig_in_use.release()

    def rig(self) -> Rig:
        return Rig.find(self.rig_option) if self.rig_option else Rig()

    @property
    def rig_option(self) -> Path | None:
        return self._rig_file if self._rig_file.exists() else None

    def suggest(self, protocol: str, participant: str, mode: Mode) -> dict[str, Any]:
        address = self.rig().tracker if mode == "participant" else "sim"
        simulated = bool(address and devices.stand_in(address))
        chosen = choices.protocol(protocol)
        return participants.suggest(self._catalogue, chosen, participant, simulated)

    def launch(
        self,
        protocol: str,
        participant: str,
        mode: Mode = "participant",
        group: Annotated[int, Field(ge=0, lt=GROUPS)] | None = None,
        pages: Annotated[int, Field(ge=1, le=2000)] | None = None,
        models: tuple[str, ...] = (),
        passages: str = "",
        calibrate: bool = True,
        confirmed: bool = False,
    ) -> dict[str, Any]:
        """Unless `confirmed`, whatever could be a slip is answered with doubts, and not started."""
        with self.alone():
            participant = participants.as_meant(self._catalogue, participant)
            address = self._tracker() if mode == "participant" else "sim"
            stand_in = devices.stand_in(address)
            about = participants.suggest(
                self._catalogue, choices.protocol(protocol), participant, bool(stand_in)
            )
            doubts = about["doubts"]
            if stand_in and mode == "participant":
                doubts.append(f"The rig's tracker is {stand_in}, so no eyes will be recorded.")
            if doubts and not confirmed:
                return {"doubts": doubts, "similar": about["similar"]}
            job = Job(
                "run",
                choices.protocol_argument(protocol),
                participant=participant,
                data=self._catalogue.data,
                rig=self.rig_option,
                tracker=address,
                seed=None if group is None else fresh_seed(group),
                pages=pages,
                model=list(models),
                passages=choices.typed_path(passages),
                no_calibration=not calibrate,
                autopilot=mode == "autopilot",
                human_pace=mode == "autopilot",
            )
            self.last = Launch(job)
            return {}

    def resume(self, session: str) -> None:
        with self.alone():
            stored = self._catalogue.open(session)
            check_resumable(stored, History(stored.path.parent, stored.participant))
            named = self.rig().tracker
            moved = named and not (stored.simulated or devices.stand_in(named))
            self.last = Launch(Job("resume", str(stored.path), tracker=named if moved else None))

    def _tracker(self) -> str:
        if address := find_tracker(None, self.rig()):
            return address
        raise GazelabError(
            "No tracker is set up or found on this computer; start Gazepoint Control, choose a "
            "tracker under Rig, or choose a rehearsal."
        )
