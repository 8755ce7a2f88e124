"""`gazelab verify`: says of each session whether it is whole."""

from argparse import Namespace

from experiment.export.sources import DAMAGE, describe_damage
from experiment.session.control import running
from experiment.session.stored import Session, session_folders
from tracker import GazelabError


def main(args: Namespace) -> None:
    folders = session_folders(args.data)
    if not folders:
        raise GazelabError(f"{args.data} holds no sessions; name a session, or a folder of them.")
    damaged = []
    for folder in folders:
        try:
            session = Session(folder)
            problems = [str(damage) for damage in session.verify()]
        except DAMAGE as error:
            problems = [describe_damage(folder, error)]
        if problems:
            damaged.append(folder)
            print("\n    ".join([f"DAMAGED  {folder}", *problems]))
        else:
            print(f"whole    {folder}{_remarks(session)}")
    if damaged:
        others = f", as are {len(damaged) - 1} more" if len(damaged) > 1 else ""
        raise GazelabError(
            f"{damaged[0]} is damaged{others}; restore the files that are listed from a backup."
        )


def _remarks(session: Session) -> str:
    state = "still running" if running(session) else None if session.complete else "ended early"
    checked = None if session.sealed else "not sealed, so checked against its own log"
    remarks = "; ".join(filter(None, [state, checked]))
    return remarks and f" ({remarks})"
