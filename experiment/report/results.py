"""Where a report and its tables go."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from experiment.export.output import refuse_existing, staging
from experiment.export.sources import Source
from experiment.export.table_files import write_csv
from experiment.report.document import Document
from experiment.report.sections import INDEX
from experiment.session.folder import folder_stem
from experiment.session.withdrawal import RESULTS
from tracker.recording.folders import DEFAULT_DATA, new_folder


@contextlib.contextmanager
def results_folder(source: Source, out: Path | None, kind: str) -> Iterator[Path]:
    """`out`, or a new folder in the data folder, where the console and `gazelab withdraw` look."""
    if out:
        yield out
        return
    study = source.path.resolve()
    if source.tables is not None:
        data, subject = DEFAULT_DATA, folder_stem(study.name)
    elif (first := source.sessions[0]).path.resolve() == study:
        data, subject = study.parent, f"{folder_stem(first.participant)}-s{first.number}"
    else:
        data, subject = study, "study"
    folder = new_folder(data / RESULTS, f"{kind}_{subject}")
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):
            folder.rmdir()  # if it stayed empty


def refuse_earlier_results(out: Path | None) -> None:
    """Before the work, rather than after it."""
    if out:
        refuse_existing(out / INDEX)


def write_results(out: Path, document: Document, tables: Mapping[str, pl.DataFrame]) -> None:
    with staging(out) as folder:
        for name, table in tables.items():
            write_csv(table.lazy(), folder / f"{name}.csv")
        document.write(folder / INDEX)
    print(f"The report is {(out / INDEX).resolve()}, with its tables beside it.")


def simulation_warning(simulated: Sequence[bool]) -> str:
    """From each page's flag."""
    if not any(simulated):
        return ""
    return "Simulated gaze." if all(simulated) else "Partly simulated gaze."
