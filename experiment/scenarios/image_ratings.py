"""A picture beside eight rating scales (Lundqvist 2015; Boisvert 2015, section 4.1.1)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PIL import Image

from classify.page import SCALES as SCALE_AOI
from experiment.scenarios.base import Block, Planning, Trial, pages_key
from experiment.scenarios.one_picture import PlannedPictures
from experiment.scenarios.rating_form import Form
from experiment.screens.canvas import FAINT, Canvas
from experiment.screens.common import GO_KEYS
from experiment.screens.scales import GRADES, SCALES, Panel, Scale
from experiment.screens.view import Amendment, Behold, Button, Rate, View
from experiment.session.pages import OpenPage, Pages, Stimulus
from experiment.session.stage import Stage
from stimuli.areas import Box
from stimuli.scenes import Picture


class ImageRatings(Block):
    """A picture on the left and eight scales on the right, shuffled and flipped for each page."""

    pages: int = pages_key(30)

    def plan(self, planning: Planning) -> PlannedPictures:
        return _Planned(self, planning)


class _Planned(PlannedPictures):
    labels = SCALES
    page_s = 30.0

    def __init__(self, settings: ImageRatings, planning: Planning) -> None:
        style, random = planning.style, planning.random
        area = style.stimulus_area
        # The gap keeps a tracker's error from carrying gaze on the scales into the picture.
        room = area._replace(w_px=round(style.centre[0]) - area.x_px - style.px(4))
        super().__init__(settings, planning, room)
        self.trials = [
            (
                picture,
                [Scale(name, random.random() < 0.5) for name in random.sample(SCALES, len(SCALES))],
            )
            for picture in [*self.practice, *random.sample(self.pictures, len(self.pictures))]
        ]

    @property
    def contents(self) -> object:
        return [(picture.name, scales) for picture, scales in self.trials]

    def introduce(self, stage: Stage) -> None:
        texts = self.style.texts
        stage.tell("instructions", texts.ratings_title, texts.ratings_instructions)

    def trial(self, index: int, pages: Pages) -> Trial:
        picture, scales = self.trials[index]
        sheet = _Sheet(self, picture, Panel(self.style, scales))
        aois = [self.aoi(picture)] + [
            {"aoi": f"{SCALE_AOI}_{scale.name}", **box._asdict()}
            for scale, box in zip(scales, sheet.panel.rows, strict=True)
        ]
        columns = {
            "stimulus": picture.name,
            "scale_order": ";".join(scale.name for scale in scales),
            "reversed_scales": ";".join(scale.name for scale in scales if scale.reversed) or None,
        }

        def run() -> None:
            with pages.show(Stimulus(sheet.first, aois, columns)) as page:
                _rate(page, pages.stage, sheet)

        box = self.box(picture)
        return Trial([sheet.first], box.centre, run, frame=box)


class _State(NamedTuple):
    places: Mapping[int, int]
    chosen: int

    def of_row(self, row: int) -> tuple[int | None, bool]:
        return self.places.get(row), row == self.chosen


class _Sheet:
    """The views of one page."""

    def __init__(self, block: _Planned, picture: Picture, panel: Panel) -> None:
        self.panel = panel
        self._style = style = block.style
        self.next = Button(style.button_box(), GO_KEYS)
        self._picture = Behold(picture.name, block.box(picture), picture.things)
        self._grades = {
            f"{scale.name} {grade}": Button(panel.grade_box(row, grade))
            for row, scale in enumerate(panel.scales)
            for grade in GRADES
        }
        self.state = start = _State({}, 0)

        def paint() -> Image.Image:
            with style.canvas() as canvas:
                block.paste(canvas, picture)
                panel.draw(canvas, *start)
                left, (right, y_px) = panel.rows[0].x_px, style.button_box().centre
                room_px = right - style.px(14) - left
                hint = style.texts.ratings_hint
                canvas.line(hint, (left, y_px), 1.9, FAINT, anchor="lm", width_px=max(room_px, 1))
            return canvas.picture

        self.first = View("ratings", paint, self._grades, self._cue(start))

    def amend(self, state: _State) -> View:
        before, self.state = self.state, state
        patches = [
            (box, self.panel.draw_row(row, *state.of_row(row)))
            for row, box in enumerate(self.panel.rows)
            if state.of_row(row) != before.of_row(row)
        ]
        buttons, button = dict(self._grades), self.next.box
        full = len(state.places) == len(SCALES)
        if full:
            buttons["next"] = self.next
            if len(before.places) < len(SCALES):
                patches.append((button, self._continue(button)))

        def paint() -> Image.Image:
            canvas = Canvas(self._style, self.first.picture.copy())
            self.panel.draw(canvas, *state)
            if full:
                canvas.picture.paste(self._continue(button), button[:2])
            return canvas.picture

        amends = Amendment(self.first, patches)
        return View("ratings", paint, buttons, self._cue(state), amends=amends)

    def _continue(self, box: Box) -> Image.Image:
        canvas = Canvas(self._style, Image.new("RGB", box[2:], self._style.background))
        canvas.button(box._replace(x_px=0, y_px=0), self._style.texts.go_on)
        return canvas.picture

    def _cue(self, state: _State) -> Rate:
        unset = {
            scale.name: self.panel.ends(row)
            for row, scale in enumerate(self.panel.scales)
            if row not in state.places
        }
        return Rate(self._picture, unset, bool(state.places))


def _rate(page: OpenPage, stage: Stage, sheet: _Sheet) -> None:
    form, scales = Form(sheet.panel), sheet.panel.scales
    view, logged, unannounced = sheet.first, dict[int, int](), False
    for frame in page.frames():
        for given in frame.inputs:
            # Keys can come faster than frames, so Space is judged by the form and not the view.
            if form.full and sheet.next.takes(given):
                page.add_columns(**_values(scales, form.places))
                page.end("next", frame.t_s)
                return
            form.take(given, frame.t_s)
            _log_changes(page, scales, form.places, logged, frame.t_s)
        if form.held and not stage.display.is_held(form.held):
            form.held = None
        form.hold(frame.t_s)
        _log_changes(page, scales, form.places, logged, frame.t_s)
        if (state := _State(dict(form.places), form.chosen)) != sheet.state:
            view, unannounced = sheet.amend(state), True
            if form.held:  # the log and the console get the view once the marker rests
                stage.display.show(view)
        if unannounced and not form.held:
            stage.show(view, keep_presses=True)
            unannounced = False


def _values(scales: Sequence[Scale], places: Mapping[int, int]) -> dict[str, int]:
    values = {scale.name: scale.value(places[row]) for row, scale in enumerate(scales)}
    return {name: values[name] for name in SCALES}


def _log_changes(
    page: OpenPage,
    scales: Sequence[Scale],
    places: Mapping[int, int],
    logged: dict[int, int],
    t_s: float,
) -> None:
    for row, place in places.items() - logged.items():
        scale, logged[row] = scales[row], place
        page.respond(scale.name, scale.value(place), t_s, reversed=int(scale.reversed))
