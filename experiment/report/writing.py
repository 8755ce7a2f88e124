"""Writes a study's reports into a folder, where they replace nothing but an earlier report."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from tqdm import tqdm

from classify import quality
from experiment.export.sources import DAMAGE, Source, describe_damage
from experiment.report.document import written_by
from experiment.report.measures import Measures, viewings
from experiment.report.sections import GENERATOR, INDEX
from experiment.report.session import session_document
from experiment.report.shared_pages import SharedPages
from experiment.report.sittings import Sitting, sittings
from experiment.report.study import Reported, study_document
from experiment.session.folder import folder_stem
from tracker import GazelabError
from tracker.recording.appender import cannot_write


def write_report(source: Source, out: Path, left_out: Sequence[str] = ()) -> list[Reported]:
    """Sessions that cannot be read are added to `source.damaged`."""
    if out.is_file():
        raise GazelabError(f"{out} is a file; --out names the folder for the report's files.")
    _refuse_foreign([out / INDEX])
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".gazelab-", dir=out) as scratch:
            reported = _write_all(source, Path(scratch), left_out)
            names = [*(one.file for one in reported), INDEX]
            _refuse_foreign([out / name for name in names])
            # The earlier report of a session that is damaged now may be all that is left of it.
            stale = [] if source.damaged else _earlier_sessions(out)
            for name in names:
                Path(scratch, name).replace(out / name)
            for path in stale:
                if path.name.casefold() not in map(str.casefold, names):
                    path.unlink()
    except OSError as error:
        raise GazelabError(cannot_write(out, error)) from error
    return reported


def _write_all(source: Source, folder: Path, left_out: Sequence[str]) -> list[Reported]:
    reported: list[Reported] = []
    shared, unread = SharedPages(), sittings(source)
    # A session that is read in part says so itself.
    remarks = [*left_out, *(_without_place(source, why) for why in source.damaged)]
    for one in tqdm(unread, "Reporting", unit="session", disable=None, leave=False):
        try:
            sitting = one.read()
            name, file = _names(sitting, reported)
            seen = viewings(sitting)
            measures = Measures.of(sitting, seen, name)
            own_remarks = remarks if len(unread) == 1 else None
            document = session_document(name, sitting, seen, measures, own_remarks)
            shared.add(sitting, seen)
        except DAMAGE as error:
            source.damaged.append(describe_damage(one.path, error))
            remarks.append(_without_place(source, source.damaged[-1]))
        else:
            document.write(folder / file)
            date = f"{sitting.started:%Y-%m-%d}" if sitting.started else None
            who, simulated = sitting.participant, sitting.simulated
            reported.append(Reported(name, file, who, simulated, date, sitting.credits, measures))
    if not reported:
        source.raise_if_damaged()
        raise GazelabError(f"{source.path} holds no pages to report.")
    if len(unread) == 1:
        shutil.copyfile(folder / reported[0].file, folder / INDEX)
    else:
        study_document(source.path.resolve().name, reported, shared, remarks).write(folder / INDEX)
    if unusable := quality.left_out(row for one in reported for row in one.measures.board.pages):
        source.say(unusable)
    return reported


def _without_place(source: Source, remark: str) -> str:
    """A report gets passed on, so it does not say where on this computer the study lies."""
    return re.sub(rf"(?<!\S){re.escape(str(source.path))}[/\\]", "", remark)


def _names(sitting: Sitting, others: Sequence[Reported]) -> tuple[str, str]:
    """A title and a file name that no other session has, even where letter case is ignored."""
    name, stem = sitting.participant, f"session-{folder_stem(sitting.participant)}"
    if sitting.number is not None:
        name, stem = f"{name}, session {sitting.number}", f"{stem}_s{sitting.number}"
    if any(other.name == name for other in others):
        name += " (simulated)" if sitting.simulated else " (real)"
    taken, file, copy = {other.file.casefold() for other in others}, f"{stem}.html", 1
    while file.casefold() in taken:
        copy += 1
        file = f"{stem}.{copy}.html"
    return name, file


def _refuse_foreign(paths: Sequence[Path]) -> None:
    for path in paths:
        if (path.exists() or path.is_symlink()) and not written_by(path, GENERATOR):
            raise GazelabError(
                f"{path} is not an earlier report and is never replaced; choose another --out."
            )


def _earlier_sessions(out: Path) -> list[Path]:
    """Only those that the earlier index lists, so a copy that someone keeps beside them stays."""
    if not (out / INDEX).exists():
        return []
    index = (out / INDEX).read_text("utf-8", "replace")
    linked = {unquote(link) for link in re.findall(r'<a href="(session-[^"]+)"', index)}
    return [path for path in out.iterdir() if path.name in linked and written_by(path, GENERATOR)]
