"""Joins the console's parts, and names the calls that its page can make."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from aiohttp import web
from pydantic import Field

from experiment.console import choices
from experiment.console.backups import Backups
from experiment.console.catalogue import Catalogue
from experiment.console.launcher import Launcher
from experiment.console.live import Live
from experiment.console.results import Results
from experiment.console.rig import RigDesk
from experiment.pairs.site import RatingSite
from experiment.session import notes, withdrawal
from experiment.session.control import Action, Control, running
from experiment.web.calls import json_call
from experiment.web.files import send_file
from experiment.web.server import Server
from tracker import GazelabError


class Console:
    def __init__(self, server: Server, data: Path, rig_file: Path) -> None:
        self.area = server.area("console")
        self._data = data = data.resolve()
        self._catalogue = catalogue = Catalogue(data)
        self._launcher = launcher = Launcher(catalogue, rig_file)
        self._live = Live(catalogue, launcher)
        self._results = results = Results(catalogue, server.area("report"))
        backups = Backups(catalogue, launcher)
        rig = RigDesk(rig_file, data, launcher)
        self._ratings = ratings = RatingSite(server.area("rate"), data)
        calls: dict[str, Callable[..., object]] = {
            "choices": self._choices,
            "check": self._check,
            "suggest": launcher.suggest,
            "launch": launcher.launch,
            "resume": launcher.resume,
            "command": self._command,
            "press": self._press,
            "note": self._note,
            "flag": self._flag,
            "sessions": catalogue.listing,
            "loss": catalogue.loss,
            "withdrawal": self._withdrawal,
            "withdraw": self._withdraw,
            "backup": backups.look,
            "back-up": backups.verify,
            "rig": rig.read,
            "save-rig": rig.save,
            "save-rig-text": rig.save_text,
            "probe": rig.probe,
            "streams": rig.find_streams,
            "doctor": rig.doctor,
            "results": results.listing,
            "make-result": results.make,
            "delete-result": results.delete,
            "similarity": ratings.overview,
            "choose-pairs": self._choose_pairs,
            "rating-link": ratings.set_link,
        }
        for name, function in calls.items():
            self.area.post(f"api/{name}", json_call(function))
        self.area.page(Path(__file__).with_name("static"))
        self.area.get("live", self._live.socket)
        self.area.get("picture", self._picture)
        self.area.get("sample/{file}", ratings.picture)
        self.area.get("download/{result}", results.download)
        server.app.cleanup_ctx.extend([self._live.scanning, backups.watching])

    def _choices(self) -> dict[str, Any]:
        self._catalogue.scan()
        sessions = sorted(self._catalogue.sessions.values(), key=lambda session: session.started)
        real = [session for session in sessions if session.protocol and not session.simulated]
        return {
            "data": str(self._data),
            "protocols": choices.protocols(),
            "models": choices.models(),
            "participants": sorted({session.participant for session in real}),
            "last_protocol": real[-1].protocol_name if real else None,
        }

    def _check(self, protocol: str, passages: str = "") -> dict[str, Any]:
        return choices.check(self._launcher.rig_option, protocol, passages)

    def _choose_pairs(
        self,
        protocol: str = "",
        folder: str = "",
        per_concept: Annotated[int, Field(ge=1)] = 10,
        seed: int = 0,
    ) -> None:
        self._ratings.choose(choices.images(protocol, folder), per_concept, seed)

    def _command(self, session: str, action: Action, page: str | None = None) -> None:
        """A skip names its page, since that can end while the operator is being asked."""
        if action in ("skip", "skip_block") and page != self._live.page_showing(session):
            raise GazelabError("The page had changed meanwhile, so nothing was skipped.")
        self._control(session).send(action)

    def _press(self, session: str, button: str, view: int) -> None:
        self._control(session).press(button, view)

    def _control(self, name: str) -> Control:
        session = self._catalogue.open(name)
        if not running(session):
            raise GazelabError("The session is not running any more.")
        return Control(session.path)

    def _note(self, session: str, text: str) -> None:
        notes.add_note(self._catalogue.open(session), text)

    def _flag(self, session: str, page: str, wrong_task: bool) -> None:
        notes.flag_page(self._catalogue.open(session), page, wrong_task)

    def _withdrawal(self, participant: str, also: Sequence[str] = ()) -> dict[str, Any]:
        return self._leaver(participant, also).summary()

    def _withdraw(self, participant: str, token: str, also: Sequence[str] = ()) -> list[str]:
        with self._launcher.alone():
            said = self._leaver(participant, also).carry_out(token)
            self._launcher.last = None  # its messages may name them
        return said

    def _leaver(self, participant: str, also: Sequence[str]) -> withdrawal.Withdrawal:
        backup = self._launcher.rig().backup
        return withdrawal.find(self._data, participant, also=also, backup=backup)

    async def _picture(self, request: web.Request) -> web.FileResponse:
        """A page as it was shown."""
        session = self._catalogue.open(request.query.get("session", ""))
        name = f"{request.query.get('page')}.png"
        for part in session.parts:
            if name in (path.name for path in part.path.iterdir()):
                return send_file(self._data, (part.path / name).relative_to(self._data).as_posix())
        raise web.HTTPNotFound
