"""Starts and resumes sessions, one at a time."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from experiment.commands.setup import find_tracker
from experiment.console import choices, monitor, participants
from experiment.console.catalogue import Catalogue
from experiment.console.claim import IN_USE, Claim
from experiment.console.jobs import Job
from experiment.session.history import History
from experiment.session.plan import GROUPS, fresh_seed
from experiment.session.progress import check_resumable
from experiment.settings.rig import Rig
from tracker import GazelabError, devices

Mode = Literal["participant", "rehearsal", "autopilot"]
Group = Annotated[int, Field(ge=0, lt=GROUPS)]


@dataclass
class Launch:
    job: Job
    session: str | None = None
    """Known once its first screen is up."""
    key: str = field(default_factory=secrets.token_hex)

    @property
    def begun(self) -> bool:
        """A very short session can be over before the console has seen it."""
        return bool(self.session) or not (self.job.running or self.job.error)


class Launcher:
    def __init__(self, catalogue: Catalogue, rig_file: Path) -> None:
        self._catalogue, self._rig_file = catalogue, rig_file
        self._claim = Claim(catalogue.data)
        self.last: Launch | None = None

    @property
    def starting(self) -> bool:
        return bool(self.last and not self.last.session and self.last.job.running)

    @property
    def busy(self) -> bool:
        return bool(self._catalogue.running or (self.last and self.last.job.running))

    def has_begun(self, session: str) -> None:
        if self.last and not self.last.session:
            # A launch that failed earlier says nothing of one that was made in a terminal since.
            self.last = replace(self.last, session=session) if self.last.job.running else None

    @contextmanager
    def alone(self) -> Iterator[None]:
        """For whatever needs the tracker or the participant's screen."""
        with self._claim.held():
            self._catalogue.scan()
            if self._catalogue.running:
                raise GazelabError(IN_USE)
            yield

    def rig(self) -> Rig:
        try:
            return Rig.find(self.rig_option) if self.rig_option else Rig()
        except GazelabError as error:
            raise GazelabError(f"{error} Correct this under Rig.") from error

    @property
    def rig_option(self) -> Path | None:
        return self._rig_file if self._rig_file.exists() else None

    def suggest(
        self, protocol: str, participant: str, mode: Mode, group: Group | None = None
    ) -> dict[str, Any]:
        address = self.rig().tracker if mode == "participant" else "sim"
        simulated = bool(address and devices.stand_in(address))
        chosen = choices.protocol(protocol)
        return participants.suggest(self._catalogue, chosen, participant, simulated, group)

    def launch(
        self,
        protocol: str,
        participant: str,
        mode: Mode = "participant",
        group: Group | None = None,
        pages: Annotated[int, Field(ge=1, le=2000)] | None = None,
        models: tuple[str, ...] = (),
        passages: str = "",
        calibrate: bool = True,
        confirmed: bool = False,
    ) -> dict[str, Any]:
        """Gives the launch's `key`, or what has to be settled first.

        That is `doubts` about whatever could be a slip, unless `confirmed`, or missing `lengths`.
        """
        with self.alone():
            participants.check_id(participant.strip())
            address = self._tracker() if mode == "participant" else "sim"
            stand_in = devices.stand_in(address)
            about = participants.suggest(
                self._catalogue, choices.protocol(protocol), participant, bool(stand_in), group
            )
            doubts = about["doubts"]
            if stand_in and mode == "participant":
                doubts.append(f"The rig's tracker is {stand_in}, so no eyes will be recorded.")
            if doubts and not confirmed:
                return {"doubts": doubts, "similar": about["similar"]}
            if not stand_in and (lengths := self._missing_lengths()):
                return {"lengths": lengths}
            job = Job(
                "run",
                choices.protocol_argument(protocol),
                participant=about["participant"],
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
            return {"key": self._follow(job).key}

    def resume(self, session: str) -> None:
        with self.alone():
            stored = self._catalogue.open(session)
            check_resumable(stored, History(stored.path.parent, stored.participant))
            named = self.rig().tracker
            moved = named and not (stored.simulated or devices.stand_in(named))
            self._follow(Job("resume", str(stored.path), tracker=named if moved else None))

    def _follow(self, job: Job) -> Launch:
        self._claim.hand_over(job.pid)
        self.last = Launch(job)
        return self.last

    def _missing_lengths(self) -> dict[str, float | None]:
        """If any is unknown, all that the rig lacks, each with what the monitor says of it."""
        rig = self.rig()
        lacking = rig.missing_lengths(None)
        found = monitor.look_up(rig.screen_number) if lacking else None
        if not rig.missing_lengths(found):
            return {}
        return {name: getattr(rig.with_size_of(found), name) for name in lacking}

    def _tracker(self) -> str:
        if address := find_tracker(None, self.rig()):
            return address
        raise GazelabError(
            "No tracker is set up or found on this computer; start Gazepoint Control, choose a "
            "tracker under Rig, or choose a rehearsal."
        )
