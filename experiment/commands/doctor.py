"""`gazelab doctor`: tries the rig, and says what to fix."""

import json
import platform
from argparse import Namespace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from experiment.checkup import Checkup, Finding, disk
from experiment.commands.setup import find_tracker
from experiment.settings.rig import Rig
from tracker import GazelabError


def main(args: Namespace) -> None:
    rig = Rig.find(args.rig)
    if args.report and args.report.exists():
        raise GazelabError(f"{args.report} exists already; give --report a new name.")
    if args.report and not args.report.resolve().parent.is_dir():
        raise GazelabError(f"{args.report.parent} is not a folder; give --report another place.")
    checkup = Checkup(rig, args.screen, examining=args.report is not None)
    address = find_tracker(args.tracker, rig)
    findings = []
    for check in (checkup.screen(), checkup.tracker(address), disk(args.data)):
        for finding in check:
            findings.append(finding)
            print(f"{finding.verdict:<5} {finding.subject}: {finding.text}")
    if args.report:
        _save(args.report, checkup.report, findings)
        print(f"The report is in {args.report}. It names no person, computer or serial number.")
    if faults := [finding for finding in findings if finding.verdict == "FIX"]:
        others = f" ({len(faults) - 1} more to fix, listed above.)" if len(faults) > 1 else ""
        raise GazelabError(faults[0].text + others)


def _save(path: Path, measured: dict[str, Any], findings: list[Finding]) -> None:
    """A finding's text names addresses and folders, so only its verdict is kept."""
    from tracker.files.vendors import doctor_report

    report = {
        "kind": doctor_report.KIND,
        "format": doctor_report.FORMAT,
        "gazelab": version("gazelab"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "findings": [f"{f.verdict} {f.subject}" for f in findings if f.subject != "assumption"],
        "tracker": None,
        "screen": None,
        "answers": [],
        "traffic": [],
        "readings": [],
    }
    with path.open("x", encoding="utf-8") as file:
        json.dump(report | measured, file, indent=1)
