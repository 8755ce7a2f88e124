"""What is known to say nothing of who took part. A pseudonymised export holds nothing else.

A number is safe if the dictionary says what it measures. Text is safe only by a rule here, since a
lab's own column can bear the name of one of gazelab's.
"""

import re
from typing import get_args

import polars as pl

from classify.quality import Reason
from classify.study.tables import SCHEMAS
from experiment.export.dictionary import meaning
from experiment.pairs.files import AgeBand, Gender
from experiment.screens.scales import SCALES
from experiment.session.questionnaire import ITEMS
from experiment.settings.protocol import built_in_names
from tracker.devices import DEVICES, OWN
from tracker.files.table import FLAG_WORDS, MISSING

TABLES = {
    *SCHEMAS,
    *("labels", "responses", "calibrations", "markers", "gaps", "log", "damage"),
    *("saccades", "blinks", "fixations_between_pages", "words", "reading_features"),
    *("features", "visits", "similarity_ratings", "similarity_raters"),
}
FILES = re.compile(
    r"pictures/session-\d+/(s\d+p\d+\.png|part-\d+-validation-\d+\.png|credits\.txt)"
    r"|models/(session-\d+|[0-9a-f]{16})\.json"
)
PAGE_NAMES = r"(?i)^(s\d+p|p|page|t|trial)?[ _-]?\d{1,4}(-\d{1,3})?$"
"""Any other name may be a file's, with a person or a date in it."""
STIMULI = {
    *(f"pages.{name}" for name in ("stimulus", "condition", "concept", "scenario")),
    *("aois.item", "aois.concept", "aois.text", "words.text"),
    *(f"{table}.aoi" for table in ("aois", "fixations", "labels", "words", "features", "visits")),
    *(f"similarity_ratings.{name}_{side}" for name in ("item", "concept") for side in "ab"),
}
"""Text that says what was shown, in anybody's tables."""

_RECORDED = pl.col("__recorded")
_CELL = pl.col("__cell")
_PLAIN_EVENTS = [
    *("view", "operator", "pause", "drift_check", "calibration", "calibration_point"),
    *("correction", "dropped_frames", "gaze_stopped", "gaze_resumed", "hidden", "shown", "end"),
]
"""The details of other events can hold paths, addresses, serial numbers and clocks."""
_QUESTIONS = ("choice", "next", "se_score", "errors_found", "point", "present", "side")
_OWN_QUESTION = pl.col("item").str.contains(
    rf"^(question_\d+|{'|'.join([*_QUESTIONS, *SCALES, *ITEMS])})$"
)
_BY_A_MODEL = pl.col("model").is_not_null() & pl.col("prediction").is_not_null()
_LARGEST = dict.fromkeys(["session", "day", "order", "block", "trial"], 1e5)
"""Beyond this, a count is a date, such as 240131."""
_LARGEST_OTHER = 9e8
"""Unix time passed this in 1998. In milliseconds it is ten days."""


def _each(table: str, columns: str, rule: pl.Expr) -> dict[str, pl.Expr]:
    return {f"{table}.{column}": rule for column in columns.split()}


def _of_scenario(name: str) -> pl.Expr:
    return _RECORDED & (pl.col("scenario") == name)


_TEXT = {
    **dict.fromkeys(STIMULI, pl.lit(True)),
    **_each("pages", "ended_by skips_labels timing_problem", _RECORDED),
    **_each("pages", "topic shared_by source find", _of_scenario("reading")),
    **_each("pages", "cue answer", _of_scenario("viewing-tasks")),
    **_each("pages", "scale_order reversed_scales", _of_scenario("image-ratings")),
    "pages.unusable_because": _CELL.str.contains(rf"^(({'|'.join(Reason)})(; |$))+$"),
    "pages.tracker": _CELL.is_in([*DEVICES, OWN]),
    "pages.protocol": _CELL.is_in(built_in_names()),
    "pages.session_uid": _CELL.str.contains(r"^[0-9a-f]{16}$"),
    "pages.picture": _CELL.str.contains(r"^(pictures/session-\d+/)?s\d+p\d+\.png$"),
    "pages.models": _CELL.str.contains(r"^session-\d+\.json$"),
    "aois.misspelt": _RECORDED,
    **_each("labels", "label prediction probabilities model", _RECORDED | _BY_A_MODEL),
    "responses.item": _RECORDED | _OWN_QUESTION,
    "responses.value": _OWN_QUESTION
    & _CELL.str.contains(r"^(-?\d{1,3}(\.0)?|yes|no|left|right|image)$"),
    **_each("responses", "question option_1 option_2 option_3 option_4", _RECORDED & _OWN_QUESTION),
    "calibrations.eye": _CELL.is_in(["both", "left", "right"]),
    "calibrations.geometry": _CELL.is_in(["measured", "assumed"]),
    "markers.text": _CELL.str.contains(r"^page s\d+p\d+ (start|end)$"),
    "gaps.kind": _RECORDED,
    "log.kind": _RECORDED,
    "log.details": _RECORDED & pl.col("kind").is_in(_PLAIN_EVENTS),
    "damage.file": _CELL.str.contains(
        r"^(part-\d+/)?(session|recording|log|notes|notices|seal|samples|s\d+p\d+"
        r"|(part|model|device|validation)-\d+)(\.[a-z]+)?$"
    ),
    "damage.problem": _RECORDED & ~_CELL.str.contains(r"[/\\]"),
    "similarity_raters.gender": _CELL.is_in(get_args(Gender)),
    "similarity_raters.age": _CELL.is_in(get_args(AgeBand)),
}
_NOT_NUMBERS = {name.partition(".")[2] for name in _TEXT} | {"notes", "reason", "name", "rated_at"}


def safe_cells(name: str, table: pl.DataFrame, column: str, recorded: bool) -> pl.Series | None:
    """The column with its other cells emptied, or None if it is not one that gazelab knows.

    `recorded` says that the study's pages are those of gazelab's own sessions.
    """
    cells = table[column]
    if (rule := _TEXT.get(f"{name}.{column}")) is None:
        return cells if _is_measure(name, cells) else None
    others = {other for other in rule.meta.root_names() if not other.startswith("__")}
    context = table.select(
        *(
            pl.col(other).cast(pl.String)
            if other in table.columns
            else pl.lit(None, pl.String).alias(other)
            for other in others
        ),
        __cell=cells.cast(pl.String),
        __recorded=pl.lit(recorded),
        __given=cells,
    )
    return context.select(pl.when(rule).then("__given").alias(column)).to_series()


def _is_measure(table: str, cells: pl.Series) -> bool:
    schema = SCHEMAS.get(table)
    read = schema is not None and cells.name in (*schema.numbers, *schema.flags)
    if not read and (cells.name in _NOT_NUMBERS or not meaning(table, cells.name)):
        return False
    if not cells.dtype.is_numeric():
        text = cells.cast(pl.String).drop_nulls().unique().str.strip_chars().str.to_lowercase()
        text = text.filter(~text.is_in(["", *MISSING, *FLAG_WORDS]))
        values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if values.has_nulls():
            return False
        cells = values
    return not (cells.abs() >= _LARGEST.get(cells.name, _LARGEST_OTHER)).any()
