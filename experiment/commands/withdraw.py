"""`gazelab withdraw`: deletes all of a participant from the data folder and its backup."""

from argparse import Namespace
from functools import partial

from experiment.commands.setup import agrees
from experiment.session import withdrawal
from experiment.settings.rig import Rig
from tracker import GazelabError


def main(args: Namespace) -> None:
    for folder in args.models:
        if not folder.is_dir():
            raise GazelabError(f"{folder} is not a folder; give --models one that holds models.")
    who, backup = args.participant, Rig.find(args.rig).backup
    find = partial(withdrawal.find, args.data, who, args.models, backup=backup)
    found = find(also=args.also)
    undecided = [] if args.yes else [name for name in found.spellings if name not in args.also]
    if same := [name for name in undecided if agrees(f"Is '{name}' the same person as '{who}'?")]:
        found = find(also=[*args.also, *same])
    summary = found.summary()
    for group in (*summary["removed"], *summary["left"]):
        print("\n    ".join([f"{group['title']}:", *group["paths"]]))
    if not (args.yes or agrees("Delete these for good?")):
        raise GazelabError(f"Nothing of {who} was deleted; confirm, or add --yes.")
    print(*found.carry_out(summary["token"]), sep="\n")
