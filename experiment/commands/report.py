"""`gazelab report`: an HTML file for each session, and one for the study."""

import contextlib
from argparse import Namespace
from pathlib import Path

from experiment.export.sources import Source
from experiment.report.methods import counted
from experiment.report.sections import INDEX
from experiment.report.writing import write_report
from experiment.session.folder import folder_stem
from experiment.session.withdrawal import RESULTS
from tracker.recording.folders import DEFAULT_DATA, new_folder


def main(args: Namespace) -> None:
    left_out: list[str] = []
    source = Source(args.study, args.include_simulated, left_out.append)
    for remark in left_out:
        print(remark)
    out = args.out or _results_folder(source)
    try:
        reported = write_report(source, out, left_out)
    finally:
        if not args.out:
            with contextlib.suppress(OSError):
                out.rmdir()  # if it stayed empty
    simulated = sum(one.simulated for one in reported)
    note = f", {simulated} of them simulated," if simulated else ""
    print(f"Reported {counted(len(reported), 'session')}{note} in {(out / INDEX).resolve()}")
    source.raise_if_damaged()


def _results_folder(source: Source) -> Path:
    """In the data folder, where the console and `gazelab withdraw` look for reports."""
    study = source.path.resolve()
    if source.tables is not None:
        data, subject = DEFAULT_DATA, folder_stem(study.name)
    elif (first := next(iter(source.sessions))).path.resolve() == study:
        data, subject = study.parent, f"{folder_stem(first.participant)}-s{first.number}"
    else:
        data, subject = study, "study"
    return new_folder(data / RESULTS, f"report_{subject}")
