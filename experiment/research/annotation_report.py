"""The report of `gazelab annotate`: scores, and thumbnails to check the annotations by eye."""

from collections.abc import Sequence

import polars as pl
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from classify.annotation.combining import THRESHOLD
from classify.annotation.scoring import NEVER, SHOWN
from experiment.report.document import Document
from experiment.report.figures import BLUE, GREY, plot
from experiment.research.annotation import Annotated
from stimuli.images import square

_ACROSS, _THUMBNAILS = 8, 24
_SIDE_PX, _GAP_PX, _CAPTION_PX = 132, 10, 34
_LISTED = 200
_HEADINGS = {"f1": "F1", "trivial_f1": "F1 of all TC+", "auc": "AUC", "images": "cases"}


def summary(result: Annotated, scores: pl.DataFrame) -> list[str]:
    table = result.annotations
    never = table.filter(shown=0)["item"].n_unique()
    lines = [
        f"Annotated {table['item'].n_unique():,} images, {never:,} of them never shown, "
        f"for {table['concept'].n_unique()} concept(s), from gaze read by {table['model'][0]}."
    ]
    for row in _overall(scores).iter_rows(named=True):
        if row["group"] in (SHOWN, NEVER) and row["f1"] is not None:
            lines.append(
                f"{row['group'].capitalize()}, {row['method']}: F1 {row['f1']:.2f} "
                f"(all TC+: {row['trivial_f1']:.2f})"
            )
    return lines


def report(
    result: Annotated, scores: pl.DataFrame, subtitle: str, warning: str, notes: Sequence[str]
) -> Document:
    document = Document("Image annotations", subtitle)
    document.stamp = warning
    for note in filter(None, [warning, *notes]):
        document.paragraph(note, "warn")
    table, evidence = result.annotations, result.evidence
    never = table.filter(shown=0)["item"].n_unique()
    document.tiles(
        [
            ("Images", f"{table['item'].n_unique():,}", f"{never:,} never shown"),
            ("Concepts", f"{table['concept'].n_unique():,}", "that were searched for"),
            ("Participants", f"{evidence['participant'].n_unique():,}", "with usable gaze"),
            ("Showings", f"{len(evidence):,}", "that count as evidence"),
        ]
    )
    document.paragraph(
        "Gaze is pooled over showings and participants. Content is what the other gaze-labelled "
        f"images say of one that looks like this. An image is TC+ above {THRESHOLD}.",
        "faint",
    )
    document.section("Scores")
    _scores(document, scores)
    for (concept,), rows in table.group_by("concept", maintain_order=True):
        document.section(str(concept))
        _concept(document, result, rows)
    if result.collection and result.collection.credit:
        document.paragraph(result.collection.credit, "faint")
    return document


def _overall(scores: pl.DataFrame) -> pl.DataFrame:
    return scores.filter(pl.col("concept").is_null()) if len(scores) else scores


def _scores(document: Document, scores: pl.DataFrame) -> None:
    if scores.is_empty():
        document.paragraph("No truth is known, so nothing is scored.")
        return
    document.figure(_bars(_overall(scores)), "F1 over all concepts. Grey marks calling all TC+.")
    readable = scores.drop("simulated").rename(_HEADINGS)
    document.table(_overall(readable), "A case is one image for one concept.")
    document.table(readable.drop_nulls("concept"), "Each concept apart", folded=True)


@plot
def _bars(scores: pl.DataFrame) -> Figure:
    figure = Figure((7.5, 0.7 + 0.3 * len(scores)))
    axes, places = figure.subplots(), range(len(scores))
    bars = axes.barh(places, scores["f1"].fill_null(0), color=BLUE)
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.plot(scores["trivial_f1"].fill_null(0), places, "D", color=GREY, markeredgecolor="white")
    axes.set_yticks(places, (scores["group"] + ": " + scores["method"]).to_list())
    axes.set(xlim=(0, 1.08), xlabel="F1")
    axes.invert_yaxis()
    return figure


def _concept(document: Document, result: Annotated, rows: pl.DataFrame) -> None:
    chosen, gazed = pl.col("decision") == 1, pl.col("showings") > 0
    document.paragraph(
        f"{len(rows.filter(chosen)):,} of {len(rows):,} images are TC+, "
        f"{len(rows.filter(chosen, ~gazed)):,} of them from their content alone."
    )
    sheets = {
        "TC+, with gaze": rows.filter(chosen, gazed),
        "TC+, from content alone": rows.filter(chosen, ~gazed),
        "The likeliest that are TC-": rows.filter(~chosen).head(_ACROSS),
        "Where content overruled gaze": rows.filter(
            chosen != (pl.col("gaze_probability") > THRESHOLD)
        ),
    }
    for title, part in sheets.items():
        if len(part := part.filter(pl.col("item").is_in(list(result.readable)))):
            some = part.gather_every(-(-len(part) // _THUMBNAILS))
            extent = f": {len(some)} of {len(part):,}, evenly spaced" * (len(some) < len(part))
            document.figure(_sheet(result, some), f"{title}{extent}.")
    listed = rows.head(_LISTED).drop("concept", "model", "simulated")
    caption = f"The likeliest {len(listed)} images; annotations.csv has all"
    document.table(listed.rename(lambda name: name.replace("_", " ")), caption, folded=True)


def _sheet(result: Annotated, rows: pl.DataFrame) -> Image.Image:
    """Thumbnails, each above its probability. The last strip is for the document's stamp."""
    assert result.collection
    width, height = _SIDE_PX + _GAP_PX, _SIDE_PX + _CAPTION_PX
    size = _ACROSS * width + _GAP_PX, -(-len(rows) // _ACROSS) * height + _GAP_PX + _CAPTION_PX
    sheet = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(sheet)
    for index, (item, probability) in enumerate(rows.select("item", "probability").iter_rows()):
        x_px, y_px = _GAP_PX + index % _ACROSS * width, _GAP_PX + index // _ACROSS * height
        sheet.paste(square(result.collection.open(item, _SIDE_PX), _SIDE_PX, "pad"), (x_px, y_px))
        below = x_px + _SIDE_PX / 2, y_px + _SIDE_PX + 2
        draw.text(below, f"{probability:.2f}", "black", anchor="ma", font_size=22)
    return sheet
