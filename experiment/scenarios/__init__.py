"""Scenarios: logic without a window. Each is one module, and one line here."""

from experiment.scenarios.all_in_page import AllInPage
from experiment.scenarios.base import Block
from experiment.scenarios.best_choice import BestChoice
from experiment.scenarios.first_100 import First100
from experiment.scenarios.image_ratings import ImageRatings
from experiment.scenarios.reading import Reading
from experiment.scenarios.viewing_tasks import ViewingTasks

SCENARIOS: dict[str, type[Block]] = {
    "best-choice": BestChoice,
    "first-100": First100,
    "all-in-page": AllInPage,
    "reading": Reading,
    "viewing-tasks": ViewingTasks,
    "image-ratings": ImageRatings,
}
