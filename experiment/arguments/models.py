"""The commands that fit and use models."""

from experiment.arguments.common import NewCommand, add_study


def add_commands(command: NewCommand) -> None:
    train = command("train", "fit a model to a study")
    add_study(train, "MODEL")
    train.add_argument("--label", required=True, metavar="COLUMN", help="what to predict")
    train.add_argument("--model", metavar="NAME", help="the kind of model (the best default)")

    predict = command("predict", "label a recorded study")
    predict.add_argument("model", metavar="MODEL", help="a file, or 'session' for each one's own")
    add_study(predict, "FILE")
    predict.add_argument("--ignore-truth", action="store_true", help="even that of earlier pages")
