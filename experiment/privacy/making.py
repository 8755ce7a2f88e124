"""Makes a result so that it appears whole, with its record, and never with someone who withdrew.

A job records whom it holds and then looks who has withdrawn. A withdrawal marks the person and then
looks at the records. So one of the two always sees the other, on whichever computers they run.
"""

import _thread
import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Self

from experiment.export.output import refuse_existing
from experiment.export.sources import MODELS, Source
from experiment.privacy import holdings
from experiment.privacy.holdings import Holds
from experiment.privacy.people import held_by_source
from experiment.privacy.records import (
    RESULTS,
    Record,
    Workplace,
    finished_records,
    patiently,
    read_record,
    remove,
)
from experiment.session import control
from experiment.session.stored import folder_stem
from tracker import GazelabError
from tracker.errors import reason
from tracker.recording.appender import cannot_write
from tracker.recording.folders import DEFAULT_DATA, new_folder

_WATCH_EVERY_S = 0.2
_WITHDRAWN = "A participant whose data it held has withdrawn, so nothing was kept"


class Result:
    """While it is being `made`: `read` the study, and write the result's files into `folder`."""

    def __init__(self, kind: str, origin: Path, out: Path | None, name: str = "") -> None:
        """`origin` is the study or file that it is made from, and `out` the folder that it goes to.

        Without one, it goes among the data folder's results. A single file gives its `name`.
        """
        self.record = Record(kind=kind)
        self.replaces: list[Path] = []
        """Files of an earlier result, which go as this one appears."""
        self._private = False
        """Whether it is pseudonymised, so that its record must name nobody."""
        self._origin, self._wanted_in, self._name = origin, out, name or kind
        self._lock = contextlib.ExitStack()
        self._place: Workplace | None = None
        self._source: Source | None = None
        self._new_folders: list[Path] = []
        self._awaited: Record | None = None
        self._data_folders: set[Path] = set()
        self._withdrawn_before: set[str] = set()
        self._look_around(origin)
        self._inherited: list[str] = []
        """Why the export that it is made from is incomplete."""
        self._unopened = False
        """Whether some sessions did not open, so that it cannot say whose they are."""
        self._moved_in: list[Path] = []

    @contextlib.contextmanager
    def made(self) -> Iterator[Self]:
        try:
            if self._wanted_in:
                self._claim(self._wanted_in)
            with self._watched():
                yield self
            self._publish()
        except BaseException as error:
            with contextlib.suppress(OSError):
                self._fail(error)
            self._refuse_withdrawn()
            if isinstance(error, OSError) and self._place and not self._reading(error):
                raise GazelabError(cannot_write(self.out, error)) from error
            raise
        finally:
            self._tidy()

    @property
    def out(self) -> Path:
        assert self._place
        return self._place.path.parent

    @property
    def folder(self) -> Path:
        assert self._place
        return self._place.staging

    def say(self, text: str) -> None:
        """Prints it, and keeps it for the console."""
        print(text)
        self.record.said += text.splitlines()

    def read(self, with_simulated: bool, say: Callable[[str], None] | None = None) -> Source:
        self._source = source = Source(self._origin, with_simulated, say or self.say)
        self._unopened = bool(source.damaged)
        if not self._place:
            results, subject = _default_place(source)
            missing = _missing(results)
            self._new_folders = [new_folder(results, f"{self.record.kind}_{subject}"), *missing]
            self._claim(self._new_folders[0])
        self._look_around(*(session.path.parent for session in source.sessions))
        self.hold(held_by_source(source))
        if source.tables is not None:
            made_from = finished_records(source.path).values()
            self._inherited = [sentence for record in made_from for sentence in record.reasons]
        if self._inherited:
            (say or self.say)(f"These tables are incomplete: {' '.join(self._inherited)}")
        return source

    def hold(self, holds: Holds) -> None:
        """Call this before anything of these people is written."""
        assert self._place
        self.record.holds = holds
        self._refuse_withdrawn()
        self.record.write(self._place.record)
        self._refuse_withdrawn()

    def rename(self, pseudonyms: Mapping[str, str]) -> None:
        self._private = True
        holds = self.record.holds or {}
        self.hold(holdings.merged({pseudonyms[who]: known for who, known in holds.items()}))

    def _claim(self, out: Path) -> None:
        if out.is_file():
            raise GazelabError(f"{out} is a file; --out names the folder for the result's files.")
        place = Workplace.of(out, self._name)
        self._new_folders += _missing(out)
        self._look_around(out)
        try:
            place.path.mkdir(parents=True, exist_ok=True)
            if not self._lock.enter_context(control.held(place.lock, patience_s=3)):
                raise GazelabError(f"Another job is writing to {out}; choose another --out.")
            self._place = place
            if earlier := read_record(place.record):
                self._awaited = earlier if earlier.process else None
                for path in earlier.files_in(out):  # a job was killed as it moved them in
                    remove(path)
            if self._awaited:
                self.record = self._awaited.model_copy(update={"process": None})
            remove(place.staging)
            place.staging.mkdir()
            self.record.write(place.record)
        except OSError as error:
            raise GazelabError(cannot_write(out, error)) from error

    def _reading(self, error: OSError) -> bool:
        return bool(error.filename) and not Path(str(error.filename)).is_relative_to(self.out)

    def _look_around(self, *paths: Path) -> None:
        """Any folder at or above these may be a data folder, from which people withdraw."""
        whole = {path.resolve() for path in {*paths}}
        new = {folder for path in whole for folder in (path, *path.parents)} - self._data_folders
        self._withdrawn_before = self._withdrawn_before | holdings.withdrawn(*new)
        self._data_folders = self._data_folders | new

    def _withdrawn(self) -> set[str]:
        return holdings.withdrawn(*self._data_folders)

    def _leavers(self) -> list[str]:
        withdrawn = self._withdrawn()
        return [who for who, known in (self.record.holds or {}).items() if withdrawn & {*known}]

    def _refuse_withdrawn(self) -> None:
        leavers = self._leavers()
        if not leavers and not (self._unopened and self._withdrawn() - self._withdrawn_before):
            return
        if self._withdrawn_before & holdings.everyone(self.record.holds or {}):
            raise GazelabError(
                f"{self._origin} holds data of {', '.join(leavers)}, who withdrew; remove it, "
                "with gazelab withdraw if it is in the data folder, and try again."
            )
        raise GazelabError(f"{_WITHDRAWN}; run the command again.")

    @contextlib.contextmanager
    def _watched(self) -> Iterator[None]:
        """Interrupts the work, as Ctrl+C would, when someone whom it holds withdraws."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(_WATCH_EVERY_S):
                with contextlib.suppress(OSError):
                    if self._withdrawn() - self._withdrawn_before and self._leavers():
                        return _thread.interrupt_main()
            return None

        watcher = threading.Thread(target=watch, daemon=True)
        if threading.current_thread() is threading.main_thread():
            watcher.start()
        try:
            yield
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()

    def _publish(self) -> None:
        assert self._place
        place, record = self._place, self.record
        made = sorted(self.folder.iterdir())
        refuse_existing(*(p for m in made if (p := self.out / m.name) not in self.replaces))
        for path, earlier in finished_records(self.out).items():
            if not (kept := [p for p in earlier.files_in(self.out) if p not in self.replaces]):
                remove(path)
            elif path == place.finished_record:
                record.holds = holdings.merged(record.holds or {}, earlier.holds or {})
                record.files = [path.name for path in kept]
        names = [path.name for path in made]
        self._refuse_withdrawn()
        record.model_copy(update={"files": names}).write(place.record)
        for path in self.replaces:
            remove(path)
        for path in made:
            self._moved_in.append(patiently(partial(path.rename, self.out / path.name)))
        record.files = sorted({*record.files, *names})
        self._conclude()
        record.write(place.finished_record)
        self._moved_in.append(place.finished_record)
        self._refuse_withdrawn()
        withdrawn = self._withdrawn()
        for model in self.out.glob(f"{MODELS}/*.json") if MODELS in names else ():
            if holdings.held_by_model(model) & withdrawn:
                holdings.blank_model(model)

    def _conclude(self) -> None:
        record, source = self.record, self._source
        damaged = list(dict.fromkeys([*self._inherited, *(source.damaged if source else [])]))
        record.state = "incomplete" if damaged else "ready"
        # A result gets passed on, so it does not say where on this computer the study lies.
        within = f"{self._origin}{os.sep}"
        record.reasons = [sentence.replace(within, "") for sentence in damaged]
        if self._private and damaged:
            record.reasons = ["Some sessions are damaged; the damage table says which."]
        if self._private:
            record.said = []  # it can quote a lab's own tables and file names

    def _fail(self, error: BaseException) -> None:
        """Leaves nothing, but for the reason where a console awaits the result."""
        if not self._place:
            return
        for path in self._moved_in:
            remove(path)
        failed = Record(kind=self.record.kind, title=self.record.title, state="failed")
        unread = self.record.holds is None or self._unopened  # so the error may name anyone
        if self._leavers() or (unread and self._withdrawn() - self._withdrawn_before):
            advice = "make it again, or withdraw them again if their data has come back"
            failed.holds, failed.reasons = {}, [f"{_WITHDRAWN}; {advice}."]
        else:
            failed.holds, failed.reasons = self.record.holds, [_sentence(error)]
        if self._awaited and self._awaited.holds and self._leavers():
            self._new_folders = [self.out]  # it is named after them
        elif self._awaited:
            failed.write(self._place.finished_record)

    def _tidy(self) -> None:
        """The lock is held until nothing else is left, and Windows deletes no open file."""
        if self._place:
            if self.folder.is_file():  # a withdrawal shut it, and could not remove the folder
                self._new_folders.insert(0, self.out)
            remove(self._place.staging)
            remove(self._place.record)
        self._lock.close()
        if self._place:
            remove(self._place.path)
        for folder in self._new_folders:
            with contextlib.suppress(OSError):
                folder.rmdir()  # if it stayed empty


def _sentence(error: BaseException) -> str:
    if isinstance(error, GazelabError):
        return " ".join(str(error).splitlines())
    if isinstance(error, Exception):
        return f"It could not be made ({reason(error)})."
    return "It was interrupted."


def _missing(folder: Path) -> list[Path]:
    return [path for path in (folder, *folder.parents) if not path.exists()]


def _default_place(source: Source) -> tuple[Path, str]:
    """The folder of results, and what the result is called there."""
    study = source.path.resolve()
    if source.tables is not None:
        data, subject = DEFAULT_DATA, folder_stem(study.name)
    elif (first := source.sessions[0]).path.resolve() == study:
        data, subject = study.parent, f"{folder_stem(first.participant)}-s{first.number}"
    else:
        data, subject = study, "study"
    return data / RESULTS, subject
