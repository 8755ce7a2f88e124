"""Writes a study's reports into a folder: one for each session, and an index."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from classify import quality
from experiment.export.sources import DAMAGE, Source, describe_damage
from experiment.report.measures import Measures, viewings
from experiment.report.sections import INDEX
from experiment.report.session import session_document
from experiment.report.shared_pages import SharedPages
from experiment.report.sittings import Sitting, sittings
from experiment.report.study import Reported, study_document
from experiment.session.stored import folder_stem
from tracker import GazelabError


def write_report(source: Source, folder: Path, left_out: Sequence[str] = ()) -> list[Reported]:
    """Into an empty folder. Sessions that are not whole are added to `source.damaged`."""
    reported: list[Reported] = []
    shared, unread = SharedPages(), sittings(source)
    alone = len(unread) == 1
    # A session that is read in part says so itself.
    remarks = [*left_out, *(_without_place(source, why) for why in source.damaged)]
    for one in tqdm(unread, "Reporting", unit="session", disable=None, leave=False):
        try:
            sitting = one.read()
            name, file = _names(sitting, reported)
            seen = viewings(sitting)
            measures = Measures.of(sitting, seen, name)
            # An index links to each session's file, also where it is that session's own report.
            link, said = ((name, file), remarks) if alone else (("Study", INDEX), [])
            document = session_document(name, sitting, seen, measures, link, said)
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
    if alone:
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
