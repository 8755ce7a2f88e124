"""The commands that fit and use models."""

from experiment.arguments.common import NewCommand, add_ratings, add_study


def add_commands(command: NewCommand) -> None:
    train = command("train", "fit a model to a study")
    add_study(train, "MODEL")
    train.add_argument("--label", required=True, metavar="COLUMN", help="what to predict")
    train.add_argument("--model", metavar="NAME", help="the kind of model (the best default)")
    train.add_argument(
        "--features",
        metavar="NAME",
        help="for forest, such as density+count; for those below, aoi, scanpath or average",
    )
    thesis = train.add_argument_group("for the thesis's classifiers: tsk, nn, svm, rvm and lse")
    thesis.add_argument("--selection", metavar="NAME", help="of features: score or backward")
    thesis.add_argument("--pca", action="store_true", help="then PCA at 98%%")
    add_ratings(train)

    predict = command("predict", "label a recorded study")
    predict.add_argument("model", metavar="MODEL", help="a file, or 'session' for each one's own")
    add_study(predict, "FILE")
    predict.add_argument("--ignore-truth", action="store_true", help="even that of earlier pages")
