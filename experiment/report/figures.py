"""Matplotlib figures in one style, as SVG whose text can still be edited."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, NewType, ParamSpec

import matplotlib
from matplotlib.figure import Figure

Svg = NewType("Svg", bytes)
P = ParamSpec("P")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#8793a3"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "gazelab",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#5a6778",
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, RED, '#cc79a7']})",
    "grid.color": "#e6eaf0",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def plot(draw: Callable[P, Figure]) -> Callable[P, Svg]:
    """Decorates a function that builds a `Figure`, for `Document.figure`."""

    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> Svg:
        file = io.StringIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has other fonts
            draw(*args, **kwargs).savefig(file, format="svg", metadata={"Date": None})
        legal = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", file.getvalue())
        return Svg(legal.encode(errors="replace"))

    return drawn
