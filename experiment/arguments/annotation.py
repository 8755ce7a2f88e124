"""The command that annotates a collection of images."""

from pathlib import Path

from experiment.arguments.common import NewCommand


def add_commands(command: NewCommand) -> None:
    add = command("annotate", "annotate a whole image collection from gaze").add_argument
    add("study", type=Path, metavar="STUDY", help="a session, a folder of them, or study tables")
    add("--images", type=Path, metavar="DIR", help="the collection, if larger or moved")
    add("--out", type=Path, metavar="DIR", help="if not given, a new folder in DATA/results")
    add("--model", type=Path, metavar="FILE", help="a trained model of target, to read the gaze")
    add(
        "--embedding",
        metavar="NAME_OR_FOLDER",
        help="a pretrained image model, such as facebook/dinov2-small",
    )
    add("--include-simulated", action="store_true", help="mix simulated data with real")
