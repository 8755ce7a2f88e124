"""`gazelab withdraw`: deletes a participant's sessions, and says what else rests on them."""

from argparse import Namespace
from pathlib import Path

from experiment.commands.setup import agrees
from experiment.session import withdrawal
from tracker import GazelabError


def main(args: Namespace) -> None:
    for folder in args.models:
        if not folder.is_dir():
            raise GazelabError(f"{folder} is not a folder; give --models one that holds models.")
    found = withdrawal.find(args.data, args.participant, args.models)
    _list(f"Sessions of {args.participant}:", found.sessions)
    _list("Models that were trained on them; train these again:", found.models)
    _list("Reports and exports that may hold their data; delete these too:", found.results)
    _list("Damaged sessions that may be theirs; look at these:", found.unreadable)
    if not found.models:
        print("No model here was trained on them; --models DIR looks elsewhere too.")
    if not (args.yes or agrees(f"Delete {len(found.sessions)} session(s) for good?")):
        raise GazelabError(f"Nothing of {args.participant} was deleted; confirm, or add --yes.")
    found.carry_out()
    print(f"Deleted {len(found.sessions)} session(s). Backups and exports elsewhere remain.")


def _list(title: str, paths: list[Path]) -> None:
    if paths:
        print("\n    ".join([title, *map(str, paths)]))
