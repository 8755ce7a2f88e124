"""Reading under four conditions, with questions after each passage (Le 2024, chapters 5 and 6)."""

import json
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from experiment.scenarios.base import (
    Block,
    Materials,
    PlannedBlock,
    Planning,
    Trial,
    pages_key,
    practice_key,
)
from experiment.scenarios.reading_design import (
    CONDITIONS,
    RCIR_V1_PAGES,
    Assigned,
    Condition,
    arrange,
    rcir_v1_passages,
)
from experiment.scenarios.reading_questions import ask_about, check_questions, how_many, shuffled
from experiment.screens.canvas import Style
from experiment.screens.reading import passage_view, text_area, typeface
from experiment.screens.view import Read
from experiment.session.pages import Pages, Stimulus
from experiment.session.stage import Stage
from experiment.settings.base import Settings, key
from experiment.settings.sections import AnyCase
from experiment.settings.texts import fill
from stimuli import StimulusError
from stimuli.areas import Box
from stimuli.passages import Passage, Question
from stimuli.text import Word, lay_out
from stimuli.typos import Typo, plant_typos
from tracker import GazelabError

_DOUBLE_PRESS_S = 0.25


class Limits(Settings):
    reading: float = Field(default=120, gt=0)
    skimming: float = Field(default=45, gt=0)
    scanning: float = Field(default=60, gt=0)
    proofreading: float = Field(default=90, gt=0)


class Reading(Block):
    """Passages under four conditions, each followed by a self-rating and questions."""

    pages: int = pages_key(24, "How many passages are read, from the start of the set.")
    practice_pages: int = practice_key(0)
    design: Annotated[Literal["same-for-all", "rcir-v1"], AnyCase] = key(
        "same-for-all", 'Or "rcir-v1", which mixes shared and unique passages.'
    )
    participants: int = key(10, "How many people rcir-v1 shares passages among.", ge=3, le=1000)
    repeat_passages: bool = key(True, "Later sessions may repeat passages, once none is new.")
    limit_s: Limits = key(Limits(), "When a passage ends by itself.")
    questions: int = key(3, "How many are asked after each passage.", ge=1, le=20)
    errors: tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(ge=0, le=20)]] = key(
        (4, 8), "The fewest and most that are planted for proofreading."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.errors[0] > self.errors[1]:
            raise ValueError("errors must be [fewest, most]")
        if self.design == "rcir-v1" and (self.pages, self.practice_pages) != (RCIR_V1_PAGES, 0):
            raise ValueError(f"the rcir-v1 design needs pages = {RCIR_V1_PAGES} and no practice")
        return self

    def plan(self, planning: Planning) -> PlannedBlock:
        return _Planned(self, planning)

    def problems(self, materials: Materials, style: Style) -> Iterator[str]:
        """Any participant may get any passage, under any condition."""
        for passage in materials.passages:
            try:
                plan_trial(Assigned(passage), "proofreading", self, materials, style, None)
            except (StimulusError, GazelabError) as error:
                yield str(error)


class ReadingTrial(NamedTuple):
    assigned: Assigned
    condition: Condition
    words: Sequence[Word]
    typos: Sequence[Typo]
    questions: Sequence[Question]


def plan_trial(
    assigned: Assigned,
    condition: Condition,
    settings: Reading,
    materials: Materials,
    style: Style,
    random: Random | None,
) -> ReadingTrial:
    """Without `random`, the trial has the most errors that it could have."""
    passage = assigned.passage
    name = f"The passage '{passage.name}' in {materials.passages_title}"
    usable = [question for question in passage.questions if not question.is_cloze]
    if len(usable) < settings.questions:
        raise GazelabError(
            f"{name} has {len(usable)} questions without a blank, and {settings.questions} are "
            "asked; add some, lower the block's questions, or filter with 'gazelab passages'."
        )
    questions = usable[: settings.questions]
    check_questions(style, questions, passage.find, name)
    face, area = typeface(style, materials.passage_settings), text_area(style)
    words, typos = lay_out(passage.text, area, face, name), list[Typo]()
    count = random.randint(*settings.errors) if random else settings.errors[1]
    random = random or Random(0)
    if condition == "proofreading":
        text, typos = plant_typos(passage.text, count, random, name)
        # Each word keeps its box, so a passage that fits does so with any errors.
        words = [w._replace(text=text[w.start : w.start + len(w.text)]) for w in words]
    return ReadingTrial(assigned, condition, words, typos, [shuffled(q, random) for q in questions])


class _Planned(PlannedBlock):
    labels = ("condition", "comprehension")
    conditions = CONDITIONS
    page_s = 85.0

    def __init__(self, settings: Reading, planning: Planning) -> None:
        super().__init__(settings)
        self._style, self._limits = planning.style, settings.limit_s
        self._look = planning.materials.passage_settings
        chosen = _choose_passages(settings, planning)
        order = [
            pair
            for part in (chosen[settings.pages :], chosen[: settings.pages])  # practice first
            for pair in arrange(part, planning.group, planning.random)
        ]
        self.trials = [
            plan_trial(*pair, settings, planning.materials, planning.style, planning.random)
            for pair in order
        ]

    @property
    def contents(self) -> object:
        return [(t.condition, [w.text for w in t.words], t.questions) for t in self.trials]

    @property
    def source_texts(self) -> dict[str, str]:
        passages = (trial.assigned.passage for trial in self.trials)
        return {
            f"the passage '{one.name}'": json.dumps(
                [one.text, one.topic, one.find, one.find_answer]
            )
            for one in passages
        }

    @property
    def stimulus_boxes(self) -> list[Box]:
        return [word.box for trial in self.trials for word in trial.words]

    def introduce(self, stage: Stage) -> None:
        texts = self._style.texts
        stage.tell("instructions", texts.reading_title, texts.reading_instructions)

    def trial(self, index: int, pages: Pages) -> Trial:
        trial, texts, stage = self.trials[index], self._style.texts, pages.stage
        passage, condition = trial.assigned.passage, trial.condition
        sought = ""
        if condition == "scanning":
            # A passage that names nothing to find is scanned for its first question's answer.
            pattern = texts.find if passage.find else texts.find_answer
            sought = fill(pattern, what=passage.find or trial.questions[0].text)
        aois = _aois(trial)
        marked = [n for n, aoi in enumerate(aois) if aoi["sought"] or aoi["misspelt"]]
        cue = Read(trial.words, condition, marked, getattr(self._limits, condition))
        title = getattr(texts, f"{condition}_name")
        view = passage_view(self._style, self._look, cue, sought or title)
        columns = {
            "stimulus": passage.name,
            "condition": condition,
            "topic": passage.topic,
            "shared_by": trial.assigned.shared_by,
            "source": passage.source,
            "limit_ms": cue.limit_s * 1000,
            "find": sought or None,
            "errors_planted": len(trial.typos) if condition == "proofreading" else None,
            "questions_left": how_many(trial.questions, condition == "proofreading"),
        }

        def announce() -> None:
            task = f"{getattr(texts, condition)}\n\n{sought}".strip()
            stage.tell("task", title, task, texts.start)

        def run() -> None:
            with pages.show(Stimulus(view, aois, columns)) as page:
                for frame in page.frames():
                    shown_s = frame.t_s - page.onset_s
                    if shown_s > _DOUBLE_PRESS_S and any(map(view.pressed, frame.inputs)):
                        page.respond("next", None, frame.t_s)
                        page.end("next", frame.t_s)
                    elif shown_s >= cue.limit_s:
                        page.end("time_limit", frame.t_s)
            if page.complete:
                ask_about(page, stage, trial.questions, condition == "proofreading")

        first = trial.words[0].box
        start_px = first.x_px + min(first.w_px / 2, self._style.px(1.5)), first.centre[1]
        return Trial([view], start_px, run, announce)


def _choose_passages(settings: Reading, planning: Planning) -> list[Assigned]:
    materials = planning.materials
    if settings.design == "rcir-v1" and not planning.exact:
        return rcir_v1_passages(materials.passages, planning.group, settings.participants)
    free = [passage for passage in materials.passages if passage.name not in planning.taken]
    new = [passage for passage in free if passage.name not in planning.seen]
    old = [passage for passage in free if passage.name in planning.seen]
    usable: list[Passage] = new + old if settings.repeat_passages else new
    count = settings.pages + settings.practice_pages
    sessions = 1 if settings.repeat_passages or planning.exact else planning.days_left
    if len(usable) < count * sessions:
        raise GazelabError(
            f"Too few passages in {materials.passages_title}: {count * sessions} are needed"
            f"{f' for {sessions} days' if sessions > 1 else ''}, and {len(usable)} are left for "
            "this participant; give more with --passages or passages.source."
        )
    planning.taken.update(passage.name for passage in usable[:count])
    return [Assigned(passage) for passage in usable[:count]]


def _aois(trial: ReadingTrial) -> list[dict[str, Any]]:
    passage = trial.assigned.passage
    answer = None
    if trial.condition == "scanning" and passage.find_answer:
        answer = re.search(re.escape(passage.find_answer), passage.text, re.IGNORECASE)
    rows = []
    for number, word in enumerate(trial.words, 1):
        end = word.start + len(word.text)
        misspelt = [typo.original for typo in trial.typos if word.start <= typo.start < end]
        rows.append(
            {"aoi": number, **word.box._asdict(), "text": word.text, "line": word.line}
            | {"sought": int(bool(answer and answer.start() < end and word.start < answer.end()))}
            | {"misspelt": " ".join(misspelt) or None}
        )
    return rows
