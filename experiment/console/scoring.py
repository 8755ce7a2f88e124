"""Each page's labels beside the truth, and the scores so far."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any

import numpy as np

from classify.scores import score_classes, score_fairly, score_numbers
from experiment.console.course import ShownPage


def page_row(page: ShownPage, flagged: Container[str], showing: bool) -> dict[str, Any]:
    given = {label.aoi: label for label in page.labels if label.label == "target"}
    images = [
        {
            "box": [image[name] for name in ("x_px", "y_px", "w_px", "h_px")],
            "target": image.get("target"),
            "prediction": label.prediction,
            "probability": label.probability,
        }
        for image in page.images
        if (label := given.get(str(image["aoi"])))
    ]
    columns = page.columns
    return {
        "name": page.name,
        "title": page.title,
        "stimulus": columns.get("stimulus"),
        "showing": showing,
        "practice": bool(columns.get("practice")),
        "cut_short": not (showing or columns.get("complete")),
        "gap": bool(columns.get("gap")),
        "flagged": page.name in flagged,
        "images": images,
        "labels": [
            label._asdict() | {"truth": columns.get(label.label)}
            for label in page.labels
            if label.aoi is None
        ],
    }


def running_scores(pages: Iterable[ShownPage], flagged: Container[str]) -> dict[str, Any]:
    """Practice, pages that were cut short and flagged pages do not count."""
    images = []
    classes: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    numbers: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for page in pages:
        if page.columns.get("practice") or not page.columns.get("complete") or page.name in flagged:
            continue
        targets = {str(image["aoi"]): image.get("target") for image in page.images}
        for label in page.labels:
            if label.aoi is not None:
                ending = label.aoi == page.giveaway
                images.append((targets.get(label.aoi), label.prediction, label.probability, ending))
            elif (truth := page.columns.get(label.label)) is None:
                continue
            elif label.probabilities is None:
                numbers[label.label].append((truth, float(label.prediction)))
            else:
                classes[label.label].append((str(truth), str(label.prediction)))
    by_subset = score_fairly(*np.array(images, float).reshape(-1, 4).T)
    return {
        "images": {title: scores._asdict() for title, scores in by_subset.items()},
        "classes": {
            name: score_classes(*zip(*pairs, strict=True))._asdict()
            for name, pairs in classes.items()
            if len({truth for truth, _ in pairs}) > 1
        },
        "numbers": {
            name: score_numbers(*zip(*pairs, strict=True))._asdict()
            for name, pairs in numbers.items()
        },
    }
