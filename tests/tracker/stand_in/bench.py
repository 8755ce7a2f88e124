"""How a test and a stand-in, which runs in another process, talk: through files in one folder."""

import json
import os
from pathlib import Path
from time import perf_counter

VARIABLE = "STAND_IN_FOLDER"


class Bench:
    def __init__(self, folder=None):
        self.folder = Path(folder or os.environ[VARIABLE])

    def configure(self, **options):
        """Before connecting."""
        (self.folder / "options.json").write_text(json.dumps(options), encoding="utf-8")

    def options(self):
        path = self.folder / "options.json"
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    def switch(self, name, on=True):
        """Something that lasts, such as a pulled cable."""
        if on:
            (self.folder / name).mkdir(exist_ok=True)
        else:
            (self.folder / name).rmdir()

    def is_on(self, name):
        return (self.folder / name).exists()

    def press(self, name):
        """Something that happens once."""
        with (self.folder / "presses").open("a", encoding="utf-8") as file:
            print(name, file=file)

    def presses(self):
        return self._lines("presses")

    def log(self, kind, detail=None, file="log"):
        with (self.folder / file).open("a", encoding="utf-8") as out:
            print(json.dumps([kind, perf_counter(), detail]), file=out)

    def logged(self, kind):
        return [detail for told, _, detail in map(json.loads, self._lines("log")) if told == kind]

    def _lines(self, name):
        path = self.folder / name
        return path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
