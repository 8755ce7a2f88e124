"""What the console shows of a session's pages: labels beside the truth, scores and quality."""

from typing import Any

from classify.page import IMAGE_LABEL
from classify.scores import ClassScores
from experiment.session.course import Course, ShownPage, overall
from experiment.session.stored import Session


def page_row(course: Course, page: ShownPage, showing: bool) -> dict[str, Any]:
    given = {label.aoi: label for label in page.labels if label.label == IMAGE_LABEL}
    images = [
        {
            "box": [image[name] for name in ("x_px", "y_px", "w_px", "h_px")],
            "target": image.get("target"),
            "prediction": label.prediction,
            "probability": label.probability,
            "model": label.model,
        }
        for image in page.aois
        if (label := given.get(str(image["aoi"])))
    ]
    row, judged = course.row(page), page.gaze is not None and not showing
    because = row["unusable_because"] if judged else None
    return {
        "name": page.name,
        "title": page.title,
        "stimulus": row.get("stimulus"),
        "showing": showing,
        "practice": bool(row.get("practice")),
        "gap": judged and bool(row["gap"]),
        "flagged": bool(row["wrong_task"]),
        "usable": not because,
        "unusable_because": because.split("; ") if because else [],
        "images": images,
        "labels": [
            label._asdict() | {"truth": row.get(label.label)}
            for label in page.labels
            if label.aoi is None
        ],
    }


def running_scores(course: Course) -> dict[str, Any]:
    board = course.scoreboard()
    classes, numbers = {}, {}
    for name, scores in board.page_scores().items():
        if not isinstance(scores, ClassScores):
            numbers[name] = scores._asdict()
        elif scores.chance < 1:
            classes[name] = scores._asdict()
    return {
        "images": {title: scores._asdict() for title, scores in board.image_scores().items()},
        "classes": classes,
        "numbers": numbers,
        "left_out": board.left_out,
    }


def progress(session: Session) -> dict[str, Any]:
    """What the log alone says. A block may end early, so a finished session plans no more."""
    course = session.course
    pages = len(course.by_name) if session.protocol else 0
    return {
        "pages": pages,
        "planned_pages": pages if course.finished and pages else course.planned_pages,
        "dropped_frames": course.dropped_frames,
        "validation": course.validation and overall(course.validation),
        "drift": course.drift,
        "ending": "finished" if session.complete else course.run.ending,
    }


def quality(course: Course) -> dict[str, Any]:
    """Of the pages whose gaze has been looked at."""
    rows = [course.row(page) for page in course.pages if page.gaze]
    samples = sum(row["samples"] for row in rows)
    return {
        "gap_pages": sum(row["gap"] for row in rows),
        "unusable_pages": sum(not row["usable"] for row in rows),
        "loss": sum(row["invalid_samples"] for row in rows) / samples if samples else None,
    }
