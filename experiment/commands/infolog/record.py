"""`gazelab infolog record`: screenshots of everyday work, each with the gaze on it."""

from argparse import Namespace

from experiment.commands.setup import find_tracker
from experiment.infolog.judge import Judge
from experiment.infolog.logger.running import record
from experiment.settings.rig import Rig


def main(args: Namespace) -> None:
    rig = Rig.find(args.rig)
    address = find_tracker(args.tracker, rig)
    if not address:
        print("No tracker was named or found, so the screenshots will have no gaze.")
    count = record(args.log, rig, address, Judge(args.model), args.seconds)
    print(f"Logged {count} screenshot(s); 'gazelab infolog add {args.log}' makes them searchable.")
