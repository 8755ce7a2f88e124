"""The one verdict on a page: whether its data can be used, and if not, why not."""

from typing import NamedTuple


class Limits(NamedTuple):
    max_missing: float = 0.2
    max_eyes_lost: float = 0.4
    max_gap_s: float = 0.5
    max_hidden_s: float = 0.2
    needs_validation: bool = True
