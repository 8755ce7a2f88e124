"""Markers, trials and interest areas, as SR Research's Data Viewer wants them."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from tracker.acquisition.commands import Command, Mark, PageEnd, PageStart

MAX_CHARACTERS = 130


class Messages:
    """A queue that one thread fills and another empties."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[float, str]] = deque()
        self._area_files: dict[str, str] = {}

    def add(self, command: Command) -> None:
        if isinstance(command, Mark):
            texts = [command.text]
        elif isinstance(command, PageStart):
            texts = self._start_trial(command)
        elif isinstance(command, PageEnd):
            variables = command.variables.items()
            texts = [f"!V TRIAL_VAR {_word(name)} {_value(value)}" for name, value in variables]
            texts.append("TRIAL_RESULT 0")
        else:
            return
        self._waiting.extend([(command.t_s, text) for text in texts])

    def send_next(self, send: Callable[[str], object]) -> bool:
        """Returns whether there was one. If `send` raises, it stays for the next connection."""
        if not self._waiting:
            return False
        t_s, text = self._waiting[0]
        plain = "".join(c if c.isprintable() else " " for c in text[:MAX_CHARACTERS])
        plain = plain.encode("ascii", "backslashreplace").decode()
        ago_ms = round((perf_counter() - t_s) * 1000)
        send(f"{ago_ms} {plain}"[:MAX_CHARACTERS])
        self._waiting.popleft()
        return True

    def write_areas(self, folder: Path) -> None:
        for name, text in self._area_files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8", errors="replace")

    def _start_trial(self, page: PageStart) -> list[str]:
        texts = [f"TRIALID {page.name}"]
        if page.picture:
            texts.append(f"!V IMGLOAD FILL {page.picture}")
        if page.areas:  # in a file, since a page of words would flood the link
            name = f"areas/{len(self._area_files) + 1:04}.ias"
            self._area_files[name] = "".join(
                f"RECTANGLE\t{number}\t{x:.0f}\t{y:.0f}\t{x + w:.0f}\t{y + h:.0f}\t{_word(label)}\n"
                for number, (x, y, w, h, label) in enumerate(page.areas, 1)
            )
            texts.append(f"!V IAREA FILE {name}")
        return texts


def _word(text: str) -> str:
    return "_".join(text.split()) or "_"


def _value(value: object) -> str:
    """A full stop is how Data Viewer writes a missing value."""
    return "." if value is None else str(value).strip() or "."
