"""One HTML file that needs no network and no other file. All text that it is given stays text."""

import base64
import io
import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image, ImageDraw

if TYPE_CHECKING:
    from experiment.report.figures import Svg

MISSING = "\u2013"
_STAMP = '<text x="1" y="99%" style="font: 7px sans-serif" fill="#946200">{}</text></svg>'
_TEMPLATES = Environment(
    loader=PackageLoader("experiment.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def shown(value: object, spec: str | None = None) -> str:
    """A value as a reader sees it. `spec` is a format for numbers, such as `.1%`."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return format(value, spec or ("," if isinstance(value, int) else ",.2f"))
    return str(value)


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture_url(picture: Image.Image, kind: Literal["png", "jpeg"]) -> str:
    file = io.BytesIO()
    picture.save(file, kind, quality=80, compress_level=3)
    return data_url(file.getvalue(), kind)


def written_by(path: Path, generator: str) -> bool:
    """Whether the file is a `Document` of that generator."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return f'<meta name="generator" content="{generator}">'.encode() in file.read(300)


class Document:
    """Blocks appear in the order that they are added. A section with none is left out.

    Figures and confusion matrices that follow each other stand side by side where they fit.
    """

    def __init__(self, title: str, subtitle: str = "", generator: str = "gazelab") -> None:
        self._head = {"title": title, "subtitle": subtitle, "generator": generator}
        self._sections: list[dict[str, Any]] = []
        self._links: list[tuple[str, str]] = []
        self.stamp = ""
        """Written into each figure that is added from now on, so that a saved copy says it too."""
        self.section("")

    def link(self, text: str, address: str) -> None:
        """In the bar at the top, before the sections."""
        self._links.append((text, address))

    def section(self, title: str) -> None:
        anchor = re.sub(r"\W+", "-", title.lower())
        self._sections.append({"title": title, "anchor": anchor, "blocks": []})

    def heading(self, text: str) -> None:
        self._add("heading", text=text)

    def paragraph(
        self, text: str, style: Literal["", "faint", "quote", "warn", "bad"] = ""
    ) -> None:
        self._add("paragraph", text=text, style=style)

    def tiles(self, tiles: Sequence[tuple[str, str, str]]) -> None:
        """Headline figures: each one's name, value and small print."""
        self._add("tiles", tiles=tiles)

    def table(
        self,
        table: pl.DataFrame,
        caption: str = "",
        formats: Mapping[str, str] | None = None,
        links: Sequence[str] | None = None,
        folded: bool = False,
    ) -> None:
        """Empty columns are left out, as is an empty table. `links` are for the first column."""
        columns = [column for column in table if column.null_count() < len(table)]
        if not columns:
            return
        cells = [[shown(v, (formats or {}).get(column.name)) for v in column] for column in columns]
        self._add(
            "table",
            header=[column.name for column in columns],
            numeric=[column.dtype.is_numeric() for column in columns],
            rows=list(zip(*cells, strict=True)),
            caption=caption,
            links=links,
            folded=folded,
        )

    def figure(self, picture: "Svg | Image.Image", caption: str) -> None:
        """A plot from `experiment.report.figures`, or a Pillow picture."""
        if isinstance(picture, Image.Image):
            picture = picture.convert("RGB")
            corner = (8, picture.height - 8)
            ImageDraw.Draw(picture).text(corner, self.stamp, "#946200", anchor="ld", font_size=20)
            self._add("figure", url=picture_url(picture, "jpeg"), kind="jpg", caption=caption)
        else:
            svg = picture.replace(b"</svg>", _STAMP.format(escape(self.stamp)).encode())
            self._add("figure", url=data_url(svg, "svg+xml"), kind="svg", caption=caption)

    def confusion(
        self, truth: Sequence[Hashable], predictions: Sequence[Hashable], caption: str
    ) -> None:
        counts, totals = Counter(zip(truth, predictions, strict=True)), Counter(truth)
        classes = sorted({name for pair in counts for name in pair}, key=str)
        rows = [
            (name, [(counts[name, guess], counts[name, guess] / totals[name]) for guess in classes])
            for name in classes
            if totals[name]
        ]
        self._add("confusion", classes=classes, rows=rows, caption=caption)

    def include(self, template: str, **values: Any) -> None:
        """A block from a file of its own in `templates`, which sees `values` as `block`."""
        self._add("include", template=template, **values)

    def write(self, path: Path) -> None:
        sections = [section for section in self._sections if section["blocks"]]
        template = _TEMPLATES.get_template("document.html")
        with path.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(template.generate(**self._head, sections=sections, links=self._links))

    def _add(self, block: str, **values: Any) -> None:
        self._sections[-1]["blocks"].append({"type": block, **values})
