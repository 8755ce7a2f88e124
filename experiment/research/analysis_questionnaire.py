"""The closing questionnaire, summed up as in Hajimirza's Table 5."""

import polars as pl

from classify.page import Page
from experiment.report.document import Document
from experiment.research.analysis_study import Material
from experiment.session.questionnaire import GRADES, ITEMS
from tracker import GazelabError

NEEDS = "answers to the closing questionnaire"
_SHARES = {"below_3": "Less than 3", "from_3_to_7": "3 to 7", "above_7": "More than 7"}


def measure(page: Page) -> None:
    """Gaze plays no part."""


def applies(material: Material) -> bool:
    return not _answers(material).is_empty()


def add(document: Document, material: Material) -> dict[str, pl.DataFrame]:
    grade = pl.col("grade")
    people = _answers(material).group_by("item", "participant").agg(grade.mean())
    table = (
        people.sort("participant")
        .group_by("item")
        .agg(
            participants=pl.len(),
            below_3=(grade < 3).mean(),
            from_3_to_7=grade.is_between(3, 7).mean(),
            above_7=(grade > 7).mean(),
            mean=grade.mean(),
            sd=grade.std(),
        )
        .sort(pl.col("item").cast(pl.Enum(ITEMS)))
    )
    document.section("Questionnaire")
    document.paragraph(
        "Grades run from 1 (very weak) to 10 (very strong). Someone who answered in several "
        "sessions counts once, with their mean."
    )
    names = [item.replace("_", " ").capitalize() for item in table["item"]]
    headers = {"item": "Item", "participants": "Participants", "mean": "Mean", "sd": "SD"}
    document.table(
        table.with_columns(item=pl.Series(names)).rename(headers | _SHARES),
        "Shares of the participants, and their mean grade (as in Table 5)",
        dict.fromkeys(_SHARES.values(), ".0%"),
    )
    return {"questionnaire": table}


def _answers(material: Material) -> pl.DataFrame:
    rows = []
    for row in material.responses:
        if not row.get("page") and row["item"] in ITEMS and row["value"]:
            grade = row["value"].strip().removesuffix(".0")
            if grade not in map(str, GRADES):
                raise GazelabError(
                    f"In the responses table, participant {row['participant']} gave "
                    f"'{row['value']}' for {row['item']}; write a whole grade from 1 to 10."
                )
            rows.append((row["participant"], row["item"], int(grade)))
    return pl.DataFrame(rows, ["participant", "item", "grade"], orient="row")
