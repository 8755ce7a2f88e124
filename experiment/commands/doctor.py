"""`gazelab doctor`: tries the rig, and says what to fix."""

from argparse import Namespace

from experiment import checkup
from experiment.commands.setup import find_tracker
from experiment.settings.rig import Rig
from tracker import GazelabError


def main(args: Namespace) -> None:
    rig = Rig.find(args.rig)
    findings = []
    for check in (
        checkup.screen(rig),
        checkup.tracker(find_tracker(args.tracker, rig), args.screen or rig.size_px),
        checkup.disk(args.data),
    ):
        for finding in check:
            findings.append(finding)
            print(f"{finding.verdict:<5} {finding.subject}: {finding.text}")
    if faults := [finding for finding in findings if finding.verdict == "FIX"]:
        others = f" ({len(faults) - 1} more to fix, listed above.)" if len(faults) > 1 else ""
        raise GazelabError(faults[0].text + others)
