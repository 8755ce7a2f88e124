"""What a researcher asks to have compared."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from classify.evaluation.splits import make_folds
from tracker.errors import GazelabError, suggest

DEFAULT = "default"
"""The model that `gazelab train` makes."""


@dataclass(frozen=True)
class Choices:
    """Whatever is left empty is the usual comparison for the label."""

    splits: Sequence[str] = ()
    models: Sequence[str] = ()
    features: Sequence[str] = ()
    selections: Sequence[str] = ()
    pca: bool = False
    thesis: Sequence[str] = ()
    """Whose tables to make in full, for a label of pages."""
    trials: int = 20
    """Of each search for hyperparameters."""

    def joined_features(self, known: Collection[str]) -> list[str]:
        """Each is the name of one set of page features, or of several joined by `+`."""
        return [
            "+".join(known_names(joined.split("+"), known, "feature set"))
            for given in self.features
            for joined in given.split(",")
        ]

    def folds(self, cases: Cases, usual: Sequence[str], notes: list[str]) -> list[Fold]:
        """A usual split that the study is too small for is noted and left out."""
        folds: dict[str, list[Fold]] = {}
        for name in self.splits or usual:
            try:
                made = make_folds(cases, name)
                folds[made[0].split] = made
            except GazelabError as error:
                if self.splits:
                    raise
                notes.append(str(error))
        return [fold for made in folds.values() for fold in made] or make_folds(cases, "general")


def known_names(given: Iterable[str], known: Iterable[str], what: str) -> list[str]:
    """In any letter case, and with commas between them if need be."""
    names = [name.strip().lower().replace("_", "-") for text in given for name in text.split(",")]
    known = list(known)
    for name in names:
        if name not in known:
            raise GazelabError(f"There is no {what} '{name}'; {suggest(name, known)}")
    return list(dict.fromkeys(names))
