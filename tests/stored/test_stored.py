"""What users stored with a release has to open, whole, in every later one.

Each archive here was made by tools/store_fixture.py, and is never changed or removed.
"""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.stored.contents import READERS

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def stored(request):
    shutil.unpack_archive(request.param, "stored")
    return Path("stored")


@pytest.mark.parametrize("read", READERS)
def test_it_reads_as_it_did_when_it_was_stored(stored, read):
    tables, files = read(stored), list((stored / "expected" / read.__name__).iterdir())
    assert len(files) >= 7
    for file in files:
        expected = pl.read_parquet(file)
        assert len(expected)
        assert_frame_equal(
            tables[file.stem].select(expected.columns), expected, check_dtypes=False, abs_tol=1e-3
        )


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("data/*/session.json", "export stored/data --out o"),
        ("data/*/part-1/recording.json", "export stored/data --out o"),
        ("models/svm.json", "predict stored/models/svm.json stored/data --out o"),
        ("index/index.json", "infolog search words --index stored/index"),
        ("log/infolog.json", "infolog delete --log stored/log --from 2000-01-01 --yes"),
    ],
)
def test_a_newer_versions_file_is_refused_by_name(gazelab, stored, file, command):
    (path,) = stored.glob(file)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 1000}))
    assert f"{path.name} was written by a newer gazelab" in gazelab(*command.split(), fails=True)
