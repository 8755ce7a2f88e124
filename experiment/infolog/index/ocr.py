"""Finds the words in a picture, with RapidOCR and the models in its wheel."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from joblib import cpu_count
from PIL.Image import Image

from classify.page import Floats

LONGEST_SIDE_PX = 3840
_LONGEST_STRIP = 8
"""Longer pictures are padded, since finding text scales the long side."""
_SETTINGS = {
    "Global.log_level": "critical",
    "Global.return_word_box": True,
    "Global.use_cls": False,  # it looks for text that is upside down
    "Global.max_side_len": LONGEST_SIDE_PX,
    # Lines are found in a smaller copy, and then read at full size.
    "Det.limit_type": "max",
    "Det.limit_side_len": 1280,
    "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
    "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
    # Its threads spin while they wait, which is wasted if other programs need the cores.
    "EngineConfig.onnxruntime.intra_op_num_threads": max(1, min(4, cpu_count() // 2)),
}
_LINE_GAP = 1.5
"""In heights of a line: a wider gap ends a block."""


class Line(NamedTuple):
    words: list[str]
    boxes: Floats
    """x_px, y_px, w_px, h_px of each word."""


class Reader:
    def lines(self, picture: Image) -> list[Line]:
        """Block after block, so that columns are not mixed."""
        least_px = max(32, max(picture.size) // _LONGEST_STRIP)
        padded = picture.crop((0, 0, max(picture.width, least_px), max(picture.height, least_px)))
        lines = []
        for found in getattr(self._ocr(padded), "word_results", ()):
            words = [word for word in found or () if isinstance(word, tuple) and word[0].strip()]
            if words:
                corners = np.array([corners for _, _, corners in words], float)
                boxes = np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
                lines.append(Line(["".join(text.split()) for text, _, _ in words], boxes))
        return in_blocks(lines)

    @cached_property
    def _ocr(self) -> Any:
        import onnxruntime
        from rapidocr import RapidOCR

        onnxruntime.disable_telemetry_events()
        return RapidOCR(params=_SETTINGS)


def in_blocks(lines: list[Line]) -> list[Line]:
    """From lines that are sorted from top to bottom."""
    blocks: list[list[Line]] = []
    for line in lines:
        if block := next((one for one in reversed(blocks) if _follows(one[-1], line)), None):
            block.append(line)
        else:
            blocks.append([line])
    return [line for block in blocks for line in block]


def _follows(above: Line, line: Line) -> bool:
    (left, top, _, height), (next_left, next_top, _, _) = above.boxes[0], line.boxes[0]
    right, next_right = (one.boxes[-1, 0] + one.boxes[-1, 2] for one in (above, line))
    near = next_top - top - height < _LINE_GAP * height
    return bool(near and next_left < right + height and left < next_right)
