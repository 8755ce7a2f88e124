"""What is asked after a passage, and the scores that come of it."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from experiment.screens.canvas import Style
from experiment.screens.reading import count_view, options_fit, options_view
from experiment.screens.view import Recall, View
from experiment.session.pages import OpenPage
from experiment.session.stage import Stage
from stimuli.fonts import check_drawable, default_font
from stimuli.passages import Question
from tracker import GazelabError

# Le's c_score: an answer is given only on evidence from the text, so a wrong one shows some.
POINTS = {"correct": 1.0, "incorrect": 0.5, "unknown": 0.0}


def shuffled(question: Question, random: Random) -> Question:
    a, b, c, d = order = random.sample(range(4), 4)
    options = question.options
    return Question(
        question.text,
        (options[a], options[b], options[c], options[d]),
        order.index(question.answer),
    )


def check_questions(
    style: Style, questions: Sequence[Question], find: str | None, name: str
) -> None:
    texts = [find or "", *(text for q in questions for text in (q.text, *q.options))]
    check_drawable(" ".join(texts), style.font or default_font(), name)
    for number, question in enumerate(questions, 1):
        if not options_fit(style, question.text, question.options):
            raise GazelabError(
                f"{name} has a question {number} too long for the screen; shorten it."
            )


def how_many(questions: Sequence[Question], proofread: bool) -> int:
    """With the self-rating, and a proofreader's count of errors."""
    return 1 + proofread + len(questions)


def ask_about(page: OpenPage, stage: Stage, questions: Sequence[Question], proofread: bool) -> None:
    """Each answer is logged as it is given, so a crash among the questions keeps the rest."""
    style, texts = stage.style, stage.style.texts

    def ask(view: View) -> tuple[int, float, float]:
        """The option's number, when it was chosen, and when the question appeared."""

        def step() -> tuple[int, float, float]:
            onset_s = stage.show(view)
            name, t_s = stage.wait_for_press(view)
            return int(name), t_s, onset_s

        return stage.insist(step)

    guideline = [getattr(texts, f"rating_{grade}") for grade in range(1, 6)]
    grade, t_s, onset_s = ask(
        options_view(style, "rating", texts.rating, guideline, Recall("rating"))
    )
    page.respond("se_score", grade, t_s, since_s=onset_s)
    page.add_columns(se_score=grade, questions_left=how_many(questions, proofread) - 1)
    if proofread:
        _ask_errors_found(page, stage, len(questions))

    outcomes: Counter[str] = Counter()
    for number, question in enumerate(questions, 1):
        options = [*question.options, texts.dont_know]
        cue = Recall("question", question.answer + 1)
        chosen, t_s, onset_s = ask(options_view(style, "question", question.text, options, cue))
        right = chosen == question.answer + 1
        outcome = "unknown" if chosen == len(options) else "correct" if right else "incorrect"
        outcomes[outcome] += 1
        shown = {f"option_{place}": text for place, text in enumerate(question.options, 1)}
        page.respond(
            f"question_{number}",
            chosen,
            t_s,
            since_s=onset_s,
            correct=None if outcome == "unknown" else int(right),
            right_option=question.answer + 1,
            question=question.text,
            **shown,
        )
        if number < len(questions):  # the last is counted with the scores
            page.add_columns(questions_left=len(questions) - number)
    c_score = sum(POINTS[outcome] * count for outcome, count in outcomes.items())
    counts = {f"n_{outcome}": outcomes[outcome] for outcome in POINTS}
    page.add_columns(comprehension=c_score, c_score=c_score, questions_left=0, **counts)


def _ask_errors_found(page: OpenPage, stage: Stage, then_left: int) -> None:
    def step() -> None:
        typed, onset_s = "", None
        while True:
            view = count_view(stage.style, stage.style.texts.errors_found, typed)
            shown_s = stage.show(view, keep_presses=onset_s is not None)
            name, t_s = stage.wait_for_press(view, *([0] if onset_s else []))
            onset_s = onset_s or shown_s
            if name == "next":
                page.respond("errors_found", int(typed), t_s, since_s=onset_s)
                page.add_columns(errors_found=int(typed), questions_left=then_left)
                return
            typed = typed[:-1] if name == "delete" else (typed + name)[-2:]

    stage.insist(step)
