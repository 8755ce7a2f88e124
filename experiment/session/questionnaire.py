"""The twelve ratings of Hajimirza (2012, section 4.5), asked at the end of a session."""

from collections.abc import Mapping

from PIL.Image import Image

from experiment.screens.canvas import ACCENT, DISABLED, FAINT, PAPER, Style
from experiment.screens.common import GO_KEYS
from experiment.screens.view import Button, Press, View
from experiment.session.stage import Stage
from stimuli.areas import Box

ITEMS = (
    *("general_discomfort", "fatigue", "eye_strain", "difficulty_focusing", "nausea"),
    *("difficulty_concentrating", "blurred_vision", "dizziness", "entertainment", "enjoyable"),
    *("easy_to_learn", "easy_to_use"),
)
GRADES = range(1, 11)


def ask_questionnaire(stage: Stage, answers: dict[str, int]) -> None:
    """Each grade is logged as it is given. A later grade for an item replaces the earlier."""

    def step() -> None:
        while True:
            view = questionnaire_view(stage.style, dict(answers))
            stage.show(view, keep_presses=True)
            pressed, t_s = stage.wait_for_press(view, guard_s=0)
            if pressed == "next":
                return
            item, grade = pressed.split()
            answers[item] = int(grade)
            stage.folder.log("response", t_s, page=None, item=item, value=int(grade))

    stage.insist(step)


def questionnaire_view(style: Style, answers: Mapping[str, int]) -> View:
    left, top = round(style.centre[0]) - style.px(17), round(style.centre[1]) - style.px(31)
    cells = {
        (item, grade): Box(
            left + (grade - 1) * style.px(6.8), top + row * style.px(6), style.px(6), style.px(4.8)
        )
        for row, item in enumerate(ITEMS)
        for grade in GRADES
    }
    buttons = {f"{item} {grade}": Button(box) for (item, grade), box in cells.items()}
    unanswered = [item for item in ITEMS if item not in answers]
    if not unanswered:
        buttons["next"] = Button(style.button_box(), GO_KEYS)

    def paint() -> Image:
        texts, x_px = style.texts, style.centre[0]
        with style.canvas() as canvas:
            canvas.line(texts.questionnaire_title, (x_px, top - style.px(10)), 3.8, bold=True)
            canvas.line(texts.questionnaire, (x_px, top - style.px(4.6)), 2.4, FAINT)
            for (item, grade), box in cells.items():
                canvas.button(box, str(grade), ACCENT if answers.get(item) == grade else PAPER, 2.1)
                if grade == GRADES[0]:
                    at = (left - style.px(2.5), box.centre[1])
                    canvas.line(getattr(texts, item), at, 2.4, anchor="rm", width_px=style.px(52))
            canvas.button(style.button_box(), texts.go_on, DISABLED if unanswered else ACCENT)
        return canvas.picture

    choices = [f"{unanswered[0]} {grade}" for grade in GRADES] if unanswered else ["next"]
    return View("questionnaire", paint, buttons, Press(choices, think_s=0.6))
