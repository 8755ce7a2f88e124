"""`gazelab report`: an HTML file for each session, and one for the study."""

import re
from argparse import Namespace
from pathlib import Path
from urllib.parse import unquote

from experiment.privacy.making import Result
from experiment.privacy.records import Workplace, read_record
from experiment.report.document import written_by
from experiment.report.methods import counted
from experiment.report.sections import GENERATOR, INDEX
from experiment.report.writing import write_report
from tracker import GazelabError


def main(args: Namespace) -> None:
    _earlier([args.out / INDEX] if args.out else [])  # before the work, rather than after it
    with Result("report", args.study, args.out).made() as result:
        source = result.read(args.include_simulated)
        reported = write_report(source, result.folder, result.record.said)
        result.replaces = _earlier([result.out / path.name for path in result.folder.iterdir()])
        # The earlier report of a session that is damaged now may be all that is left of it.
        result.replaces += [] if source.damaged else _earlier_sessions(result.out)
    simulated = sum(one.simulated for one in reported)
    note = f", {simulated} of them simulated," if simulated else ""
    print(f"Reported {counted(len(reported), 'session')}{note} in {(result.out / INDEX).resolve()}")
    source.raise_if_damaged()


def _earlier(paths: list[Path]) -> list[Path]:
    """Those that exist. A report replaces nothing but an earlier report."""
    found = [path for path in paths if path.exists() or path.is_symlink()]
    for path in found:
        if not written_by(path, GENERATOR):
            raise GazelabError(
                f"{path} is not an earlier report and is never replaced; choose another --out."
            )
    return found


def _earlier_sessions(out: Path) -> list[Path]:
    """Only those that the earlier report lists, so a copy that someone keeps beside them stays."""
    record = read_record(Workplace.of(out, "report").finished_record)
    listed = set(record.files if record else ())
    if (out / INDEX).exists():
        index = (out / INDEX).read_text("utf-8", "replace")
        listed |= {unquote(link) for link in re.findall(r'<a href="(session-[^"]+)"', index)}
    return [path for path in out.iterdir() if path.name in listed and written_by(path, GENERATOR)]
