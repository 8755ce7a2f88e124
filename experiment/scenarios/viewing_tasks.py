"""One picture a page under four tasks (Koehler et al. 2014; Boisvert 2015, section 2.1.1)."""

from functools import partial
from typing import Annotated, Any, Literal

from PIL.Image import Image
from pydantic import AfterValidator, BeforeValidator

from classify.page import IMAGE
from experiment.scenarios.base import Block, Planning, Trial, pages_key, practice_key
from experiment.scenarios.one_picture import PlannedPictures
from experiment.scenarios.viewing_design import (
    TASKS,
    Task,
    Viewing,
    check_searchable,
    in_runs,
    with_cues,
)
from experiment.screens.view import Behold, Click, Judge, View
from experiment.screens.viewing import either_view, notice_view, point_view
from experiment.session.pages import OpenPage, Pages, Stimulus
from experiment.session.stage import Stage
from experiment.settings.base import key, plain_key
from experiment.settings.sections import AnyCase
from experiment.settings.texts import fill
from stimuli.areas import Box
from stimuli.fonts import check_drawable, default_font

_SPELLINGS = {"saliency_viewing": "saliency_search", "explicit_judgment": "explicit_judgement"}


def _task_name(given: Any) -> Any:
    name = plain_key(str(given)).replace(" ", "_")
    return _SPELLINGS.get(name, name)


def _each_once(tasks: list[Task]) -> list[Task]:
    if len(set(tasks)) < len(tasks):
        raise ValueError("a task is given twice; remove one")
    return tasks


Tasks = Annotated[list[Annotated[Task, BeforeValidator(_task_name)]], AfterValidator(_each_once)]


class ViewingTasks(Block):
    """One picture a page, for the same time under each task. Any question comes after it."""

    pages: int = pages_key(96)
    practice_pages: int = practice_key(4)
    tasks: Tasks = key(list(TASKS), "The tasks to use.", min_length=1)
    design: Annotated[Literal["within", "between"], AnyCase] = key(
        "within", 'Everybody does every task; or "between", for one task a person.'
    )
    run_pages: int = key(8, "Pages in a row under one task.", ge=1)
    view_s: float = key(2.0, "How long a picture stays.", ge=0.1, le=600)
    cue_s: float = key(1.0, "How long the task or the object is named first.", ge=0.1, le=60)
    size: float = key(0.8, "A picture's greatest share of the screen's height.", ge=0.1, le=0.84)

    def plan(self, planning: Planning) -> PlannedPictures:
        return _Planned(self, planning)


class _Planned(PlannedPictures):
    labels = ("condition",)
    conditions = TASKS

    def __init__(self, settings: ViewingTasks, planning: Planning) -> None:
        area = planning.style.stimulus_area
        height = min(round(settings.size * planning.style.height_px), area.h_px)
        room = Box(area.x_px, round(area.centre[1] - height / 2), area.w_px, height)
        super().__init__(settings, planning, room)
        self._view_s, self._cue_s = settings.view_s, settings.cue_s
        self.page_s = settings.view_s + settings.cue_s + 1
        self._explained: Task | None = None
        tasks, random = settings.tasks, planning.random
        group = planning.group // planning.orders
        if "object_search" in tasks:
            check_searchable([*self.pictures, *self.practice], self.source)
            names = " ".join(map(self.style.texts.concept_name, self.source.objects))
            check_drawable(names, self.style.font or default_font(), "An object's name")
        if settings.design == "between":
            tasks = [tasks[group % len(tasks)]]
        self.viewings = [
            viewing
            for pictures in (self.practice, self.pictures)
            for viewing in with_cues(
                in_runs(tasks, pictures, settings.run_pages, group, random), self.source, random
            )
        ]

    @property
    def contents(self) -> object:
        return [(one.task, one.picture.name, one.sought, one.present) for one in self.viewings]

    @property
    def stimulus_boxes(self) -> list[Box]:
        return [self.box(picture) for picture in self.pictures]

    def introduce(self, stage: Stage) -> None:
        texts = self.style.texts
        stage.tell("instructions", texts.viewing_title, texts.viewing_instructions)

    def trial(self, index: int, pages: Pages) -> Trial:
        task, picture, sought = viewing = self.viewings[index]
        box = self.box(picture)
        cue = Behold(picture.name, box, picture.things, task, sought, viewing.present)

        def paint() -> Image:
            with self.style.canvas() as canvas:
                self.paste(canvas, picture)
            return canvas.picture

        view = View("picture", paint, cue=cue, pointer=False)
        after = self._after(viewing, view, Judge(cue))
        columns = {"stimulus": picture.name, "condition": task, "cue": sought}
        present = int(viewing.present) if sought else None
        more = {"present": present, "questions_left": int(task != "free_viewing")}
        stimulus = Stimulus(view, [self.aoi(picture)], columns | more)

        def run() -> None:
            with pages.show(stimulus) as page:
                end_s = page.onset_s + self._view_s
                for frame in page.frames():
                    if frame.t_s >= end_s:
                        page.end("time", end_s)
                if page.complete and task == "free_viewing":
                    pages.stage.show(after)
                elif page.complete:
                    pages.stage.insist(partial(_ask, page, pages.stage, after, viewing))

        announce = partial(self._announce, viewing, pages.stage)
        return Trial([view, after], self.style.centre, run, announce, box)

    def _announce(self, viewing: Viewing, stage: Stage) -> None:
        """Every task has a cue of the same length, so that the eyes start out alike."""
        texts = self.style.texts
        title = getattr(texts, f"{viewing.task}_name")
        if self._explained != viewing.task:
            stage.tell("task", title, getattr(texts, viewing.task), texts.start)
            self._explained = viewing.task
        if viewing.sought:
            title = fill(texts.object_cue, concept=texts.concept_name(viewing.sought))

        def step() -> None:
            stage.show(notice_view(self.style, "cue", title))
            stage.watch(self._cue_s)

        stage.insist(step)

    def _after(self, viewing: Viewing, shown: View, cue: Judge) -> View:
        style, texts = self.style, self.style.texts
        if viewing.sought:
            question = fill(texts.object_question, concept=texts.concept_name(viewing.sought))
            answers = {"present": texts.object_present, "absent": texts.object_absent}
            return either_view(style, question, answers, cue)
        if viewing.task == "saliency_search":
            answers = {"left": texts.left_half, "right": texts.right_half}
            return either_view(style, texts.saliency_question, answers, cue)
        if viewing.task == "explicit_judgement":
            return point_view(style, shown, cue)
        return notice_view(style, "blank", "")


def _ask(page: OpenPage, stage: Stage, view: View, viewing: Viewing) -> None:
    onset_s = stage.show(view)
    if isinstance(view.cue, Judge) and viewing.task == "explicit_judgement":
        box = view.cue.picture.box
        for frame in stage.frames():
            for click in frame.inputs:
                if isinstance(click, Click) and box.holds(*click):
                    x, y = (click.x_px - box.x_px) / box.w_px, (click.y_px - box.y_px) / box.h_px
                    page.respond("point", IMAGE, frame.t_s, onset_s, **click._asdict())
                    page.add_columns(click_x=round(x, 4), click_y=round(y, 4), questions_left=0)
                    return
    # No click led here, so there is no double click to guard against, and answers can be quick.
    answer, t_s = stage.wait_for_press(view, guard_s=0)
    if viewing.sought:
        found = answer == "present"
        answer, correct = "yes" if found else "no", int(found == viewing.present)
        page.respond("present", answer, t_s, onset_s, correct=correct)
        page.add_columns(answer=answer, correct=correct, questions_left=0)
    else:
        page.respond("side", answer, t_s, onset_s)
        page.add_columns(answer=answer, questions_left=0)
