import shutil
from pathlib import Path

import pytest

from experiment.privacy import holdings
from experiment.session import backup, control, copies
from experiment.session.notes import add_note
from experiment.session.stored import Session, session_folders
from tests.experiment.test_faults import SIM, interrupt_at
from tests.experiment.test_withdrawal import contents, mentioning
from tests.sessions import unseal

DATA, DRIVE, AWAY = Path("data"), Path("drive"), Path("away")


@pytest.fixture
def sessions(simulated_study):
    for folder in session_folders(simulated_study / "sessions")[:2]:
        shutil.copytree(folder, DATA / folder.name)
    Path("rig.toml").write_text('backup = "drive"\n', "utf-8")
    DRIVE.mkdir()
    return session_folders(DATA)


def files(session):
    found = contents(session).items()
    return {path.relative_to(session): text for path, text in found if path.name[0] != "."}


def copied(session):
    return files(DRIVE / session.name) == files(session)


def test_an_absent_drive_is_a_warning_and_is_caught_up_with(gazelab, sessions):
    DRIVE.rmdir()
    assert "not there" in gazelab("backup", fails=True) and not DRIVE.exists()
    assert backup.standing(DATA, DRIVE)[:2] == (False, 2)
    DRIVE.mkdir()
    assert "Copied 2 session(s)" in gazelab("backup")
    assert all(map(copied, sessions)) and backup.standing(DATA, DRIVE) == (True, 0, [])
    assert "Copied" not in gazelab("backup")

    DRIVE.rename(AWAY)
    add_note(Session(sessions[0]), "later")
    assert backup.standing(DATA, DRIVE)[:2] == (False, 1)
    AWAY.rename(DRIVE)
    assert "Copied 1 session(s)" in gazelab("backup", "--quick") and copied(sessions[0])
    shutil.rmtree(DRIVE)
    DRIVE.mkdir()  # another drive in its place
    assert "Copied 2 session(s)" in gazelab("backup", "--quick")


def test_a_mount_point_without_its_drive_is_left_empty(gazelab, sessions, monkeypatch):
    with monkeypatch.context() as mounted:
        mounted.setattr("os.path.ismount", lambda path: path == DRIVE.resolve())
        gazelab("backup")
    DRIVE.rename(AWAY)
    DRIVE.mkdir()
    assert "connect its drive" in gazelab("backup", fails=True) and not any(DRIVE.iterdir())


@pytest.mark.parametrize("folder", ["data", "data/copies", "."])
def test_a_backup_lies_apart_from_the_data(sessions, folder):
    Path(folder).mkdir(exist_ok=True)
    assert "overlaps" in backup.catch_up(DATA, Path(folder)).warnings[0]
    assert session_folders(Path()) == sessions


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("name", ["part-1/samples.bin", "notes.jsonl", "session.json"])
def test_a_good_copy_is_never_replaced_by_a_damaged_original(gazelab, sessions, sealed, name):
    add_note(Session(sessions[0]), "a note")
    if not sealed:
        unseal(sessions[0])
    gazelab("backup")
    good = contents(DRIVE)
    (sessions[0] / name).write_bytes(b"")
    assert "earlier copy" in gazelab("backup", fails=True) and contents(DRIVE) == good
    present, waiting, (warning,) = backup.standing(DATA, DRIVE)
    assert present and not waiting and sessions[0].name in warning
    shutil.copy(DRIVE / sessions[0].name / name, sessions[0] / name)
    gazelab("backup")


def test_a_copy_that_has_gone_bad_is_made_again(gazelab, sessions):
    gazelab("backup")
    with (DRIVE / sessions[0].name / "part-1/samples.bin").open("r+b") as file:
        file.write(b"rot")
    assert "Copied 1 session(s)" in gazelab("backup") and copied(sessions[0])


def test_a_damaged_session_with_no_copy_is_saved_as_it_is(gazelab, sessions):
    (sessions[0] / "part-1/s1p01.png").unlink()
    assert "backed up as it is" in gazelab("backup", fails=True) and all(map(copied, sessions))


@pytest.mark.parametrize(("step", "calls"), [("copy_file", 5), ("move", 0), ("move", 1)])
def test_a_copy_that_is_cut_off_never_looks_whole(gazelab, sessions, monkeypatch, step, calls):
    gazelab("backup")
    before = files(sessions[0])
    add_note(Session(sessions[0]), "later")
    real, allowed = getattr(copies, step), iter(range(calls))

    def failing(*paths):
        if next(allowed, None) is None:
            raise OSError(5, "Input/output error")
        real(*paths)

    with monkeypatch.context() as broken:
        broken.setattr(copies, step, failing)
        assert "Input/output error" in gazelab("backup", "--quick", fails=True)
    assert all(files(path) in (before, files(sessions[1])) for path in session_folders(DRIVE))
    gazelab("backup", "--quick")
    assert all(map(copied, sessions)) and not [*DRIVE.glob(".gazelab-*/*")]


def test_a_drive_that_changes_what_it_is_given_is_noticed(gazelab, sessions, monkeypatch):
    monkeypatch.setattr("shutil.copyfileobj", lambda a, b, _: b.write(a.read()[::-1]))
    assert "copy differs" in gazelab("backup", fails=True) and not session_folders(DRIVE)


def test_a_resumed_part_is_added_to_the_copy(gazelab, sessions, monkeypatch):
    interrupt_at(monkeypatch, [2])
    gazelab("run", "best-choice", *SIM, "--pages", 3)
    (session,) = {*session_folders(DATA)} - {*sessions}
    gazelab("backup")
    gazelab("resume", session)
    gazelab("backup", "--quick")
    assert copied(session) and (DRIVE / session.name / "part-2").is_dir()


def test_a_running_session_is_left_alone(gazelab, sessions):
    with control.held(sessions[0] / "part-1" / control.RUNNING):
        gazelab("backup")
    assert [path.name for path in session_folders(DRIVE)] == [sessions[1].name]


def test_a_withdrawal_reaches_the_backup_though_the_rig_no_longer_names_it(gazelab, sessions):
    gazelab("backup")
    Path("rig.toml").unlink()
    assert "has been cleared" in gazelab("withdraw", "--participant", "sim01", "--yes")
    assert not mentioning(".", "sim01") and copied(sessions[1])


@pytest.mark.parametrize("original", ["whole", "deleted", "ruined"])
def test_a_withdrawal_waits_for_an_absent_drive(gazelab, sessions, original):
    gazelab("backup")
    DRIVE.rename(AWAY)
    if original != "whole":
        shutil.rmtree(sessions[0])
    if original == "ruined":
        sessions[0].mkdir()
        (sessions[0] / "session.json").touch()
    assert "next caught up" in gazelab("withdraw", "--participant", "sim01", "--yes")
    assert not mentioning(DATA, "sim01") and not DRIVE.exists()
    assert "A withdrawal has yet" in backup.standing(DATA, DRIVE).warnings[-1]
    AWAY.rename(DRIVE)
    assert "Removed those" in gazelab("backup", "--quick")
    assert not mentioning(".", "sim01") and copied(sessions[1])


def test_a_withdrawn_session_that_turns_up_again_is_not_copied(gazelab, sessions):
    shutil.copytree(DATA, "laptop")
    gazelab("backup")
    gazelab("withdraw", "--participant", "sim01", "--yes")
    assert "who withdrew" in gazelab("backup", "--data", "laptop", fails=True)
    assert not mentioning(DRIVE, "sim01")


def test_a_model_in_anothers_session_is_emptied_in_the_backup_too(gazelab, sessions):
    gazelab("train", sessions[0], "--label", "target", "--out", "lab.json")
    run = "run best-choice --tracker sim --autopilot --pages 2 --model lab.json --participant new"
    gazelab(*run.split())
    gazelab("backup")
    gazelab("withdraw", "--participant", "sim01", "--yes")
    assert not any(map(holdings.held_by_model, DRIVE.rglob("*.json")))
    gazelab("backup")
    assert not any(Session(path).verify() for path in session_folders(DRIVE))
