import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest

from experiment.privacy import holdings, traces
from experiment.privacy.records import Workplace, current_record, read_record
from experiment.session import control, withdrawal
from experiment.session.history import History
from experiment.session.notes import add_note, flag_page
from experiment.session.stored import Session, session_folders
from tests.experiment.console_site import console, ending_jobs
from tests.helpers import frozen, kill, table, wait_for
from tests.sessions import edit_header, unseal
from tracker import GazelabError

RESULTS = {
    "tables": "export {} --out {}",
    "parquet": "export {} --format parquet --pseudonymise --out {}",
    "xlsx": "export {} --format xlsx --pseudonymise --out {}",
    "bids": "export {} --format bids --pseudonymise --out {}",
    "report": "report {} --out {}",
    "annotation": "annotate {} --out {}",
    "labels.csv": "predict session {} --out {}",
    "model.json": "train {} --label target --out {}",
}


@pytest.fixture
def data(simulated_study):
    return Path(shutil.copytree(simulated_study / "sessions", "data"))


@pytest.fixture
def withdraw(gazelab):
    return lambda who, *more, **how: gazelab(
        "withdraw", "--participant", who, "--yes", *more, **how
    )


def participants(data):
    return [holdings.identify(path).participant for path in session_folders(data)]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if holdings.WITHDRAWN not in path.parts}


def mentioning(folder, *texts):
    files = contents(folder)
    return [
        p
        for p in Path(folder).rglob("*")
        for t in texts
        if t in p.name or t.encode() in files.get(p, b"")
    ]


def renamed(session, participant):
    edit_header(session, participant=participant)
    stem = participant.strip().replace(" ", "-")
    return session.rename(session.with_name(f"{stem}_s1_{session.name.split('_', 2)[2]}"))


def forget_records(folder):
    """Leaves results as the released version made them."""
    for path in Path(folder).rglob(".gazelab-*.json"):
        path.unlink()


@pytest.fixture
def terminal():
    started = []

    def start(*arguments):
        command = [sys.executable, "-P", "-m", "experiment", *map(str, arguments)]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(subprocess.Popen(command, encoding="utf-8", **pipes))
        return started[-1]

    with ending_jobs():
        yield start
    for process in started:
        process.communicate()


def has_read_its_study(out, kind):
    record = read_record(Workplace.of(Path(out), kind).record)
    return record and record.holds and not record.process


@pytest.mark.parametrize("recorded", [True, False])
def test_every_result_of_theirs_goes_and_no_other(gazelab, withdraw, data, recorded):
    theirs, other = session_folders(data)[:2]
    uid = Session(theirs).uid
    for name, command in RESULTS.items():
        gazelab(*command.format(other, f"data/kept/{name}").split())
    if not recorded:
        forget_records(data)
    kept = {path: text for path, text in contents(data).items() if theirs not in path.parents}
    for name, command in RESULTS.items():
        gazelab(*command.format(theirs, f"data/any/where/{name}").split())
    gazelab("report", "data/any/where/parquet", "--out", "data/second-hand")
    gazelab("export", "data/any/where/parquet", "--format", "xlsx", "--out", "data")
    if not recorded:
        forget_records(data)

    assert "Nothing of sim01" in gazelab("withdraw", "--participant", "sim01", fails=True)
    assert theirs.exists()
    assert "Deleted 1 session(s), 9 result(s) and 1 model(s)." in withdraw("sim01")
    assert contents(data) == kept
    assert not mentioning(data, "sim01", uid) and not (data / "any").exists()


def test_a_pseudonymised_record_names_nobody_and_tells_of_damage(gazelab, data):
    sessions = session_folders(data)
    (sessions[0] / "part-1/samples.bin").write_bytes(b"")
    shutil.rmtree(sessions[1] / "part-1")
    (sessions[1] / "seal.jsonl").unlink()
    (sessions[1] / "session.json").write_text("{", "utf-8")
    gazelab("export", data, "--out", "hidden", "--pseudonymise", fails=True)
    record = current_record(Path("hidden"))
    assert (record.state, len(record.holds)) == ("incomplete", 3)
    assert not mentioning("hidden", "sim0", str(Path.cwd()))
    assert "incomplete" in gazelab("report", "hidden", "--out", "report")
    assert current_record(Path("report")).state == "incomplete"

    gazelab("export", data, "--out", "book", "--format", "xlsx", fails=True)
    assert [sentence[:5] for sentence in current_record(Path("book")).reasons] == ["sim02", "sim01"]
    with zipfile.ZipFile("book/study.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet2.xml").decode()
    assert all(text in sheet for text in ("sim01", "samples.bin", "sim02", "is left out"))
    gazelab("export", data, "--out", "bids", "--format", "bids", fails=True)
    assert {*table("bids/sourcedata", "damage")["participant"]} == {"sim01", "sim02"}
    assert "incomplete" in Path("bids/README").read_text("utf-8")


@pytest.mark.parametrize("recorded", [True, False])
def test_an_id_with_the_same_folder_name_is_someone_else(gazelab, withdraw, data, recorded):
    sessions = session_folders(data)
    renamed(sessions[0], "P 02")
    other = sessions[1].rename(data / "P-02_s1_2026-05-04_093000")
    edit_header(other, participant="P-02")
    gazelab("report", other)
    if not recorded:
        forget_records(data)
    report = contents(data / "results")
    withdraw("P 02")
    assert contents(data / "results") == report and "P-02" in participants(data)
    withdraw("P-02")
    assert not contents(data / "results")


def test_other_spellings_are_named_and_go_only_if_asked(gazelab, withdraw, data, monkeypatch):
    for session, name in zip(session_folders(data), ["P01", "p01", "P01 ", "P1"], strict=True):
        edit_header(session, participant=name)
    assert "'P01' or 'P01 ' or" in withdraw(" p001", fails=True)
    for typed in ("P0", "*", "../data", ""):
        assert "no session of" in withdraw(typed, fails=True)
    said = withdraw("P01", "--also", "p01")
    assert "'P01 ' is spelled nearly" in said and "'P1' is spelled nearly" in said
    assert participants(data) == ["P01 ", "P1"]
    monkeypatch.setattr("experiment.commands.withdraw.agrees", lambda question: True)
    gazelab("withdraw", "--participant", "P1")
    assert not participants(data)


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("header", [None, 0, 120])
def test_a_session_with_a_damaged_header_goes_with_its_results(
    gazelab, withdraw, data, sealed, header
):
    theirs, other = session_folders(data)[:2]
    theirs = renamed(theirs, "P 7")
    for session, out in ((theirs, "data/theirs"), (other, "data/other")):
        gazelab("export", session, "--format", "xlsx", "--pseudonymise", "--out", out)
    if not sealed:
        unseal(theirs)
    path = theirs / "session.json"
    path.unlink() if header is None else path.write_bytes(path.read_bytes()[:header])
    withdraw("P 7")
    assert participants(data) == ["sim02", "sim03", "sim04"]
    assert not Path("data/theirs").exists() and Path("data/other/study.xlsx").exists()


def test_a_damaged_session_that_may_be_anothers_is_left_until_it_is_named(withdraw, data):
    sessions = session_folders(data)
    renamed(sessions[0], "P-02")
    unclear = sessions[1].rename(data / "P-02_s1_2026-05-04_093000")
    unseal(unclear)
    (unclear / "session.json").unlink()
    assert unclear.name in withdraw("P-02").partition("another ID fits")[2]
    assert unclear.exists()
    withdraw(unclear.name)
    assert participants(data) == ["sim03", "sim04"]


def test_a_models_copies_are_emptied_and_what_held_them_stays_whole(gazelab, withdraw, data):
    theirs = session_folders(data)[0]
    gazelab("train", theirs, "--label", "target", "--model", "svm", "--out", "lab.json")
    run = "run best-choice --tracker sim --autopilot --pages 3 --model lab.json --participant"
    gazelab(*run.split(), "later")
    (later,) = History(data, "later").own
    gazelab("export", later.path, "--out", "data/export")
    labels = table("data/export", "labels")

    said = withdraw("sim01")
    assert "lab.json" in said.partition("outside the data folder")[2] and Path("lab.json").exists()
    assert Path("lab.json").read_bytes() not in contents(data).values()
    assert not any(map(holdings.held_by_model, data.rglob("*.json")))
    assert Session(later.path).sealed and not Session(later.path).verify()
    gazelab("export", later.path, "--out", "again")
    assert len(labels) and table("again", "labels").equals(labels)
    assert "someone withdrew" in gazelab("predict", "session", data, "--out", "labels.csv")
    with pytest.raises(GazelabError, match="who has withdrawn"):
        holdings.refuse_withdrawn_model(Path("lab.json"), data)


def test_a_model_of_the_released_version_is_found_even_if_it_is_cut_short(withdraw, data):
    about = {"session_uids": [Session(path).uid for path in session_folders(data)[:2]]}
    text = json.dumps({"format": 1, "label": "target", "about": about, "model": {}}, indent=1)
    (data / "model.json").write_text(text[:-9], "utf-8")
    withdraw("sim03")
    assert (data / "model.json").exists()
    withdraw("sim02")
    assert not (data / "model.json").exists()


def test_an_import_and_what_is_made_of_it_go_but_a_labs_own_files_stay(gazelab, withdraw):
    rows = "".join(f"{n / 60:.4f},0.{40 + n // 30},0.5,1\n" for n in range(120))
    Path("gaze.csv").write_text(f"TIME,BPOGX,BPOGY,BPOGV\n{rows}", "utf-8")
    for who in ("ann", "bob"):
        gazelab("import", "gaze.csv", "--participant", who, "--out", f"data/{who}")
        gazelab("export", f"data/{who}", "--pseudonymise", "--out", f"data/hidden-{who[::-1]}")
    Path("data/own").mkdir()
    for name in ("pages", "samples"):
        both = pl.concat(table(f"data/{who}", name) for who in ("ann", "bob"))
        both.write_csv(f"data/own/{name}.csv")
    Path("data/ann/consent.txt").write_text("signed", "utf-8")
    Path("data/payments.csv").write_text("Ann,10\n", "utf-8")
    Path("data/planning.txt").write_text("annual", "utf-8")
    left = withdraw("ann").partition("look at these")[2]
    assert all(name in left for name in ("consent.txt", "payments.csv", "own"))
    assert "planning" not in left
    folders = {path.parent.name for path in contents("data") if path.name == "pages.csv"}
    assert folders == {"bob", "hidden-bob", "own"}


def test_an_export_from_before_cannot_bring_them_back(gazelab, withdraw, data, simulated_study):
    withdraw("sim02")
    said = gazelab("report", simulated_study / "tables", "--out", "data/report", fails=True)
    assert "sim02, who withdrew" in said and not (data / "report").exists()
    gazelab("report", data, "--out", "data/report")


@pytest.mark.parametrize("label", ["target", "order"])
def test_an_unusable_page_teaches_a_model_nothing_even_as_history(gazelab, simulated_study, label):
    first = pl.col("page") == "s1p01"
    pages = table(simulated_study / "tables", "pages")
    unusable = pages.with_columns(usable=pl.when(first).then(0).otherwise("usable"))
    models, said = [], {}
    for name, rows in (("marked", unusable), ("without", pages.filter(~first))):
        shutil.copytree(simulated_study / "tables", name)
        rows.write_csv(f"{name}/pages.csv")
        said[name] = gazelab("train", name, "--label", label, "--out", f"{name}.json")
        models.append(json.loads(Path(f"{name}.json").read_bytes())["sha256"])
    assert "Left out 4 of 36" in said["marked"] and models[0] == models[1]


def test_a_session_that_runs_on_another_computer_is_refused(withdraw, data):
    """Its log names no process that lives here, so only the lock tells."""
    session = Session(session_folders(data)[0])
    with control.held(session.parts[-1].path / control.RUNNING):
        assert control.running(session)
        assert "still running" in withdraw("sim01", fails=True)
    assert not control.running(session) and not holdings.withdrawn(data)
    withdraw("sim01")


def test_a_session_under_another_host_name_is_refused_until_it_is_killed(withdraw):
    code = "import platform, sys; platform.node = lambda: 'other'\n"
    code += "from experiment.cli import main; main(sys.argv[1:])"
    record = "record --tracker sim --seconds 600 --participant far"
    with ending_jobs(), subprocess.Popen([sys.executable, "-c", code, *record.split()]) as process:
        try:
            wait_for(
                lambda: any(
                    b"other" in text
                    for text in map(Path.read_bytes, Path().glob("data/*/*/log.jsonl"))
                )
            )
            assert "still running" in withdraw("far", fails=True)
        finally:
            kill(process.pid)
    wait_for(lambda: not control.is_running(session_folders(Path("data"))[0]))
    withdraw("far")


def test_nothing_is_deleted_that_the_operator_was_not_shown(data):
    found = withdrawal.find(data, "sim01")
    edit_header(session_folders(data)[1], participant="sim01")
    with pytest.raises(GazelabError, match="changed meanwhile"):
        found.carry_out(found.summary()["token"])
    assert len(participants(data)) == 4


@pytest.mark.parametrize("out", ["data/results/mine", "elsewhere"])
def test_an_evaluation_in_a_terminal_stops_and_leaves_nothing(withdraw, data, terminal, out):
    job = terminal("evaluate", data, "--label", "target", "--model", "all", "--out", out)
    wait_for(lambda: has_read_its_study(out, "evaluation"), 180)
    withdraw("sim02")
    assert not mentioning(data, "sim02")
    said, error = job.communicate(timeout=180)
    assert job.returncode == 1 and "has withdrawn" in error and "sim02" not in said + error
    assert not Path(out).exists() and not mentioning(data, "sim02")


@pytest.mark.parametrize("killed", [True, False])
def test_nothing_stays_of_an_export_that_is_suspended(
    withdraw, data, terminal, monkeypatch, killed
):
    monkeypatch.setattr(traces, "STOPPING_S", 0.2)
    job = terminal("export", data, "--out", "data/export")
    wait_for(lambda: any(Path("data/export").glob("*/files/*/session-001")), 180)
    with frozen(job.pid, children=True):
        if killed or sys.platform == "win32":  # which deletes no file that is open
            job.kill()
            wait_for(lambda: current_record(data / "export").state == "failed")
        withdraw("sim01")
        assert not any(contents("data/export").values())
    job.communicate(timeout=180)
    assert job.returncode and not Path("data/export").exists()


def test_a_job_on_other_people_goes_on(withdraw, data, terminal):
    job = terminal("export", session_folders(data)[0], "--pseudonymise", "--out", "data/export")
    wait_for(lambda: has_read_its_study("data/export", "tables"), 180)
    with frozen(job.pid, children=True):
        withdraw("sim02")
    job.communicate(timeout=180)
    assert job.returncode == 0 and current_record(data / "export").state == "ready"


def states(site):
    return {row["id"].split("_")[0]: row["state"] for row in site.call("results")}


def test_consoles_agree_on_results_across_a_restart(data):
    (session_folders(data)[0] / "part-1/samples.bin").write_bytes(b"")
    with ending_jobs():
        with console() as first:
            first.call("make-result", kind="xlsx")
            first.call("make-result", kind="evaluation", label="nothing")
        with console() as second, console() as third:
            seen = set()
            wait_for(
                lambda: (
                    seen.update((now := states(second)).items()) or "running" not in now.values()
                ),
                180,
            )
            assert {state for kind, state in seen if kind == "xlsx"} == {"running", "incomplete"}
            book, evaluation = sorted(second.call("results"), key=lambda row: row["title"])
            assert "sim01" in book["error"] and book["ready"]
            assert (evaluation["state"], evaluation["title"]) == ("failed", "nothing")
            assert "no column 'nothing'" in evaluation["error"]
            assert third.call("results") == second.call("results")


def test_a_withdrawal_stops_the_jobs_of_an_earlier_console(data):
    theirs = session_folders(data)[0]
    with ending_jobs():
        with console() as first:
            first.call("sessions")
            result = first.call("make-result", kind="evaluation", label="target")
            wait_for(lambda: has_read_its_study(data / "results" / result, "evaluation"), 180)
            first.call("make-result", kind="report", session=theirs.name)
        with console() as second:
            token = second.call("withdrawal", participant="sim01")["token"]
            second.call("withdraw", participant="sim01", token=token)
            wait_for(lambda: "running" not in states(second).values(), 180)
            wait_for(lambda: not mentioning(data, "sim01"), 180)
            assert not [row for row in second.call("results") if row["ready"]]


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
