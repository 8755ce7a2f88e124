"""What the operator sees of the ratings."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, get_args

import polars as pl

from classify.similarity_ratings import class_means
from experiment.pairs.files import AgeBand, Gender, Profile, Rating
from experiment.pairs.tally import Tally

NOT_GIVEN = "Not given"


def summary(tally: Tally, profiles: Mapping[str, Profile]) -> dict[str, Any]:
    ratings = pl.DataFrame(tally.ratings, list(Rating._fields), orient="row")
    raters = [profiles.get(rater, Profile()) for rater in tally.given]
    return {
        **tally.coverage(),
        "ratings": len(ratings),
        "rounds": sum(map(tally.complete_rounds, tally.given)),
        "means": class_means(ratings).to_dicts() if len(ratings) else [],
        "raters": [
            {
                "rater": rater,
                "name": profiles.get(rater, Profile()).name,
                "ratings": tally.given[rater],
                "score": round(tally.points[rater]),
            }
            for rater in by_score(tally)
        ],
        "demographics": _demographics(raters),
    }


def by_score(tally: Tally) -> list[str]:
    return sorted(tally.given, key=lambda rater: -tally.points[rater])


def _demographics(raters: list[Profile]) -> list[list[str | int]]:
    """The thesis's Table 7, with its heading row."""
    counts: Counter[tuple[str, str]] = Counter(
        (gender, age)
        for rater in raters
        for gender in (rater.gender or NOT_GIVEN, "Total")
        for age in (rater.age or NOT_GIVEN, "Total")
    )
    genders, ages = ([*get_args(kind), NOT_GIVEN, "Total"] for kind in (Gender, AgeBand))
    return [["Age", *ages], *([who, *(counts[who, age] for age in ages)] for who in genders)]
