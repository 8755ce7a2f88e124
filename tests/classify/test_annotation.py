import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classify.annotation.pooling import pool, showings


def annotate(seen, **page_columns):
    """`seen` is (participant, probability) for each page that showed the image beside another."""
    keys = [{"participant": who, "page": str(page)} for page, (who, _) in enumerate(seen)]
    pages = pl.DataFrame(keys).with_columns(
        concept=pl.lit("cat"), **{name: pl.Series(v) for name, v in page_columns.items()}
    )
    rows = pl.LazyFrame(
        key
        | {"aoi": item, "item": item, "label": "target", "probability": probability}
        | {"model": f"{key['participant']}'s"}
        for key, (_, given) in zip(keys, seen, strict=True)
        for item, probability in (("image", given), ("other", 0.005))
    )
    pooled = pool(showings(pages.lazy(), rows, rows.drop("item"))).collect()
    return pooled.filter(item="image").row(0, named=True)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0.01, 1)), min_size=1, max_size=6))
def test_being_shown_more_often_gains_nothing(seen):
    once, often = annotate(seen), annotate(seen * 3)
    assert often["probability"] == pytest.approx(once["probability"], abs=2e-6)
    assert often["showings"] == 3 * once["showings"]
    assert once["lowest"] <= once["probability"] <= once["highest"]


def test_every_participant_has_the_same_say():
    row = annotate([("keen", 0.9)] * 10 + [("other", 0.1)])
    assert (row["probability"], row["lowest"], row["highest"]) == (0.5, 0.1, 0.9)
    assert (row["participants"], row["pages"], row["concept"]) == (2, 11, "cat")


@pytest.mark.parametrize("flags", [{"practice": [0, 1]}, {"usable": [1, 0]}])
def test_pages_that_are_not_scored_are_no_evidence(flags):
    assert annotate([("a", 0.8), ("a", 0.1)], **flags)["probability"] == 0.8


def test_each_model_that_gave_a_label_is_named_once():
    assert annotate([("a", 0.8), ("b", 0.1), ("b", 0.2)])["model"] == "a's; b's"
