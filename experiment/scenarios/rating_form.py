"""What keys and clicks do to a column of rating scales."""

from experiment.screens.scales import GRADES, LIMIT, Panel, place_of_grade
from experiment.screens.view import Click, Input

_STEPS = {"left": -1, "right": 1, "pageup": -25, "pagedown": 25}
_JUMPS = {"home": -LIMIT, "end": LIMIT} | {str(grade): place_of_grade(grade) for grade in GRADES}
_ROWS = {"up": -1, "down": 1}
_REPEAT_AFTER_S = 0.25
_START_PER_S = 40
_GAIN_PER_S2 = 220
"""A held arrow speeds up, and reaches an end from the middle in about a second and a quarter."""


class Form:
    def __init__(self, panel: Panel) -> None:
        self.places: dict[int, int] = {}
        """Of each row that is set, from -150 on the left."""
        self.chosen = 0
        self.held: str | None = None
        """The arrow that is moving the marker."""
        self._panel = panel
        self._held_from = 0.0, 0

    @property
    def full(self) -> bool:
        return len(self.places) == len(self._panel.rows)

    def take(self, given: Input, t_s: float) -> None:
        self.held = None
        if isinstance(given, Click):
            self._click(given)
        elif given.name in _ROWS:
            self.chosen = (self.chosen + _ROWS[given.name]) % len(self._panel.rows)
        elif given.name in _JUMPS:
            self._set(_JUMPS[given.name])
        elif given.name in _STEPS:
            self._set(self.places.get(self.chosen, 0) + _STEPS[given.name])
            if abs(_STEPS[given.name]) == 1:
                self.held, self._held_from = given.name, (t_s, self.places[self.chosen])

    def hold(self, t_s: float) -> None:
        """By the clock, so that the marker's speed does not depend on the computer's."""
        if self.held:
            since_s, place = self._held_from
            moving_s = max(t_s - since_s - _REPEAT_AFTER_S, 0)
            moved = int(_START_PER_S * moving_s + _GAIN_PER_S2 * moving_s**2 / 2)
            self._set(place + _STEPS[self.held] * moved)

    def _click(self, click: Click) -> None:
        """A click on the statement only chooses its scale."""
        for row, box in enumerate(self._panel.rows):
            if box.holds(*click):
                self.chosen = row
                if click.y_px >= self._panel.grade_box(row, GRADES[0]).y_px:
                    self._set(self._panel.place_at(click.x_px))

    def _set(self, place: int) -> None:
        self.places[self.chosen] = max(-LIMIT, min(place, LIMIT))
