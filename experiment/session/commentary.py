"""Each page's labels and the running scores, in words for the operator's terminal."""

from collections.abc import Callable

from classify.page import IMAGE_LABEL, Label
from classify.quality import is_scored
from experiment.session.course import Course, ShownPage


class Commentary:
    def __init__(self, course: Course, say: Callable[[str], None]) -> None:
        self._course, self._say = course, say
        self._board = course.scoreboard()
        self._unscored: list[ShownPage] = []

    def tell(self, page: ShownPage) -> None:
        """Once its labels are final."""
        how = "" if page.columns["complete"] else f" ({page.columns['ended_by']})"
        lines = [_page_line(one, page) for one in page.labels if one.aoi is None]
        if images := [label for label in page.labels if label.label == IMAGE_LABEL]:
            found = sum(int(label.prediction) for label in images)
            lines.insert(0, f"TC+ {found} of {len(images)} [{images[0].model}]")
        self._say("\n    ".join([page.title + how, *lines]))
        self._unscored.append(page)

    def score(self, ending: bool) -> None:
        """A page counts once its questions are answered, or no longer can be."""
        while self._unscored:
            page = self._unscored[0]
            latest = page is self._course.run.pages[-1] and not ending
            if latest and page.columns["complete"] and page.columns.get("questions_left"):
                return
            self._add(self._unscored.pop(0))
        if ending and (said := self._board.left_out):
            self._say(said)

    def _add(self, page: ShownPage) -> None:
        row = self._course.row(page)
        self._board.add(row, page.aoi_rows, page.labels)
        if not row["usable"]:
            self._say(f"    {page.name} is unusable: {row['unusable_because']}")
        elif is_scored(row) and page.labels:
            images = any(label.label == IMAGE_LABEL for label in page.labels)
            scores = self._board.image_scores() if images else self._board.page_scores()
            for title, result in scores.items():
                self._say(f"    so far, {title}: {result}")


def _page_line(label: Label, page: ShownPage) -> str:
    if label.probabilities is None:
        spread = " ({:.1f} to {:.1f})".format(*label.interval) if label.interval else ""
        return f"{label.label}: {float(label.prediction):.1f}{spread} [{label.model}]"
    ranked = sorted(label.probabilities.items(), key=lambda pair: -pair[1])
    line = f"{label.label}: " + ", ".join(f"{name} {chance:.0%}" for name, chance in ranked)
    if (truth := page.columns.get(label.label)) is not None:
        line += f"; was {truth}"
    return f"{line} [{label.model}]"
