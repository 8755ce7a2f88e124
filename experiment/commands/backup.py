"""`gazelab backup`: brings the backup folder up to date, and verifies it."""

from argparse import Namespace

from experiment.session import backup
from experiment.settings.rig import Rig
from tracker import GazelabError


def main(args: Namespace) -> None:
    if not (folder := Rig.find(args.rig).backup):
        raise GazelabError('The rig file names no backup; add a line such as backup = "E:/study".')
    if not args.data.is_dir():
        raise GazelabError(f"{args.data} is not a folder; give --data the one with the sessions.")
    outcome = backup.catch_up(args.data, folder, thorough=not args.quick)
    for line in outcome.done:
        print(line)
    if outcome.warnings:
        raise GazelabError(" ".join(outcome.warnings))
    print(f"Every session that has ended is backed up in {folder}.")
