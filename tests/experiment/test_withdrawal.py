import shutil
from pathlib import Path

import pytest

from experiment.session.history import History
from experiment.session.notes import add_note, flag_page
from experiment.session.stored import Session, session_folders
from tracker import GazelabError


@pytest.fixture
def data(simulated_study):
    return Path(shutil.copytree(simulated_study / "sessions", "data"))


def participants(data):
    return [Session(path).participant for path in session_folders(data)]


def test_withdrawing_deletes_their_sessions_and_names_their_models(gazelab, data):
    gazelab("export", data, "--out", "tables")
    gazelab("train", "tables", "--label", "target", "--out", "models/with.json")
    gazelab("train", session_folders(data)[0], "--label", "target", "--out", "models/without.json")
    assert "Nothing of sim02" in gazelab("withdraw", "--participant", "sim02", fails=True)
    assert len(participants(data)) == 4
    out = gazelab("withdraw", "--participant", "sim02", "--yes")
    assert "with.json" in out and "without.json" not in out
    assert participants(data) == ["sim01", "sim03", "sim04"]
    assert not [
        path for path in data.rglob("*") if path.is_file() and b"sim02" in path.read_bytes()
    ]


def test_only_the_exact_id_is_withdrawn(gazelab, data):
    for typed in ("sim0", "SIM01", "*", "../data"):
        assert "no session of" in gazelab("withdraw", "--participant", typed, "--yes", fails=True)
    assert len(participants(data)) == 4


def test_notes_and_flags_can_be_added_afterwards(data):
    (session,) = History(data, "sim01").own
    add_note(session, "=yawned\n<b>")
    with (session.path / "notes.jsonl").open("ab") as file:
        file.write(b'{"kind": "no')  # cut short by a full disk
    for page, wrong_task in (("s1p01", True), ("s1p02", True), ("s1p01", False)):
        flag_page(session, page, wrong_task)
    again = Session(session.path)
    assert again.notes[0]["text"] == "=yawned\n<b>" and again.flagged == {"s1p02"}
    with pytest.raises(GazelabError, match="no page 's9p01'"):
        flag_page(session, "s9p01", True)
