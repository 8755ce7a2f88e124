"""A scenario: two words are shown, and the participant picks the one they prefer."""

from PIL.Image import Image

from experiment.scenarios.base import Block, PlannedBlock, Planning, Trial
from experiment.screens.canvas import PAPER
from experiment.screens.view import Button, Press, View
from experiment.session.pages import Pages, Stimulus
from experiment.session.stage import Stage
from stimuli.grid import grid_cells
from tracker import GazelabError


class WordPairs(Block):
    words: list[str]
    instructions: str = "Click the word that you prefer, or press the left or right arrow."

    def plan(self, planning: Planning) -> PlannedBlock:
        if len(self.words) < 2:
            raise GazelabError(f"{self.scenario} needs at least two words.")
        return PlannedPairs(self, planning)


class PlannedPairs(PlannedBlock):
    labels = ("preferred",)  # predicted live, once a model for this column is given
    page_s = 2.0

    def __init__(self, settings: WordPairs, planning: Planning) -> None:
        super().__init__(settings)
        self._style, self._instructions = planning.style, settings.instructions
        self._pairs = [planning.random.sample(settings.words, 2) for _ in range(self.pages)]

    @property
    def contents(self) -> object:
        return self._pairs

    def introduce(self, stage: Stage) -> None:
        stage.tell("instructions", self._style.texts.search_title, self._instructions)

    def trial(self, index: int, pages: Pages) -> Trial:
        words = dict(zip(("left", "right"), self._pairs[index], strict=True))
        boxes = dict(zip(words, grid_cells(self._style.stimulus_area, 2, 1), strict=True))

        def paint() -> Image:
            with self._style.canvas() as canvas:
                for side, box in boxes.items():
                    canvas.button(box, words[side], PAPER, size=6)
            return canvas.picture

        buttons = {side: Button(box, keys=(side,)) for side, box in boxes.items()}
        view = View("pair", paint, buttons, Press(list(buttons)))
        aois = [{"aoi": side, **box._asdict(), "item": words[side]} for side, box in boxes.items()]

        def run() -> None:
            with pages.show(Stimulus(view, aois, {"stimulus": " ".join(words.values())})) as page:
                for frame in page.frames():
                    if side := next(filter(None, map(view.pressed, frame.inputs)), None):
                        page.respond("choice", words[side], frame.t_s)
                        page.end("choice", frame.t_s)
                        page.add_columns(preferred=side)

        return Trial([view], self._style.centre, run)
