from datetime import datetime
from types import SimpleNamespace

import pytest

from experiment.infolog.index.adding import add
from experiment.infolog.index.encoders import TEXT_MODEL, probed
from experiment.infolog.index.store import Store
from experiment.infolog.log import Log
from stimuli import StimulusError
from tests.experiment.infolog import screens


@pytest.fixture(scope="session")
def models():
    try:
        return probed(TEXT_MODEL, None)
    except StimulusError:
        pytest.skip(f"needs {TEXT_MODEL} from Hugging Face")


@pytest.fixture(scope="session")
def indexed(models, tmp_path_factory):
    """A log, its `index`, and its screenshots by what was read in them. Not to be changed."""
    folder = tmp_path_factory.mktemp("infolog")
    log = Log.create(folder / "log")
    both = screens.screenshot(screens.OYSTERS, screens.TRAIN)
    choir = screens.screenshot(screens.CHOIR)
    shots = {
        "oysters": (datetime(2026, 3, 2, 7, 30), both, screens.TOP, {"rating": 5}),
        "train": (datetime(2026, 3, 2, 19, 30), both, screens.BOTTOM, {"rating": 1}),
        "no_gaze": (datetime(2026, 3, 3, 9), both, None, {}),
        "choir": (datetime(2026, 3, 3, 13), choir, screens.TOP, {"comprehension": 3.0}),
        "unread": (datetime(2026, 4, 4, 23), choir, screens.BOTTOM, {"reading_ms": 0.0}),
    }
    paths = {
        name: screens.log_screen(log, taken, picture, read_at, **facts)
        for name, (taken, picture, read_at, facts) in shots.items()
    }
    add(Store.create(folder / "index", models), log.folder)
    return SimpleNamespace(index=folder / "index", log=log, **paths)
