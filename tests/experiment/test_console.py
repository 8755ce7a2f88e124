"""The console's calls, on stored sessions."""

import io
import json
import shutil
import socket
import zipfile
from pathlib import Path

import pytest

import tracker
from experiment.console.catalogue import Catalogue
from experiment.console.follower import Follower
from experiment.session.stored import Session, session_folders
from tests.experiment.console_site import console, console_program, ending_jobs, request
from tests.helpers import table, unused_address, wait_for, write_protocol
from tests.sessions import edit_header


@pytest.fixture
def site():
    with ending_jobs(), console() as site:
        yield site


@pytest.fixture
def sessions(simulated_study):
    shutil.copytree(simulated_study / "sessions", "data")
    return [Session(path) for path in session_folders(Path("data"))]


def make_real(session, participant):
    edit_header(session.path, participant=participant, simulated=False)


def test_the_command_prints_an_address_that_serves_the_page():
    with console_program() as site:
        assert site.url.startswith("http://127.0.0.1:")
        assert b"New session" in request(site.url).body


def test_the_command_names_what_it_cannot_serve_on(gazelab):
    assert "not an IP address" in gazelab("console", "--host", "lab", fails=True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in gazelab("console", "--port", port, fails=True)


def test_the_next_id_group_and_day_follow_the_real_sessions(sessions, site):
    def suggested(typed=""):
        return site.call("suggest", protocol="image-search", participant=typed, mode="participant")

    assert (suggested()["participant"], suggested()["group"]) == ("P01", 0)
    make_real(sessions[0], "sub-008")
    make_real(sessions[1], "sub-009")
    assert suggested()["participant"] == "sub-010"
    assert [suggested()[key] for key in ("group", "day", "session")] == [2, 1, 1]
    back = suggested(" sub-009 ")
    assert (back["group"], back["session"]) == (1, 2)
    assert "has been here before" in back["doubts"][0]
    assert suggested("SUB-009") == back
    assert suggested("SUB-9")["similar"] == ["sub-009"]


def test_a_doubtful_or_impossible_launch_starts_nothing(sessions, site):
    asked = {"protocol": "demo", "participant": sessions[0].participant, "mode": "autopilot"}
    assert site.call("launch", **asked)["doubts"]
    for change, answer in [
        ({"participant": " "}, "needs 1 to"),
        ({"participant": "a\0b"}, "cannot be used"),
        ({"protocol": "../demo"}, "no protocol"),
        ({"pages": 0}, "pages should be"),
        ({"mode": "participant"}, "No tracker"),
    ]:
        assert answer in site.call("launch", fails=True, **asked | change)
    assert len(session_folders(Path("data"))) == len(sessions)


def test_a_labs_own_protocols_come_first_with_their_problems(site):
    write_protocol('# Our pilot.\n[[block]]\nscenario = "best-choice"\n', "a.toml")
    write_protocol('[[block]]\nscenario = "best-choice"\npagez = 3\n', "b.toml")
    good, bad, *built_in = site.call("choices")["protocols"]
    assert (good["id"], good["about"]) == ("a.toml", "Our pilot.")
    assert "pagez" in bad["problem"]
    assert "demo" in [protocol["id"] for protocol in built_in]


def test_saving_the_rig_keeps_comments_and_refuses_wrong_values(site):
    rig = Path("rig.toml")
    rig.write_text("# Room 12\nwidth_mm = 531  # by tape\nheight_mm = 299\ndistance_mm = 600\n")
    site.call("save-rig", values={"width_mm": 530, "tracker": "sim", "publish": None})
    saved = rig.read_text()
    assert saved.startswith("# Room 12\nwidth_mm = 530  # by tape\n")
    assert site.call("rig")["values"]["tracker"] == "sim"
    for key, value in [("distance_mm", 60), ("height_mm", None), ("width_mm", "wide")]:
        refusal = request(site.url + "api/save-rig", json.dumps({"values": {key: value}}))
        assert list(json.loads(refusal.body)["fields"]) == [key]
    assert "tobi" in site.call("save-rig", fails=True, values={"tracker": "tobi://x"})
    assert rig.read_text() == saved


def test_only_named_trackers_are_tried(site, emulator):
    assert [row["text"] for row in site.call("probe")] == ["Not running."]
    silent = unused_address()
    site.call("save-rig", values={"tracker": silent})
    answers = {
        row["address"]: row.get("answers") for row in site.call("probe", typed=emulator.address)
    }
    assert (answers[emulator.address], answers[silent]) == (True, False)


def test_a_damaged_session_is_listed_beside_the_others(sessions, site):
    (sessions[0].path / "session.json").write_text("{")
    (sessions[1].parts[0].path / "log.jsonl").write_text('{"kind": "page"}\n')
    rows = site.call("sessions")["rows"]
    assert sorted(row["state"] for row in rows) == ["damaged", "damaged", "finished", "finished"]
    assert site.call("sessions", search=sessions[2].participant.upper())["found"] == 1


def test_loss_and_scores_agree_with_the_export(sessions, site, simulated_study):
    session, name = sessions[0], sessions[0].path.name
    site.call("sessions")
    own = {"participant": session.participant}
    samples = table(simulated_study / "tables", "samples").filter(**own).drop_nulls("page")
    lost = samples["x_px"].is_null().mean()
    assert site.call("loss", session=name) == pytest.approx(lost, abs=0.001)

    def scored_images():
        follower = Follower(name, session)
        follower.update()
        return follower.record()["scores"]["images"]["all images"]["images"]

    aois = table(simulated_study / "tables", "aois").filter(**own)
    assert scored_images() == len(aois)
    site.call("flag", session=name, page="s1p01", wrong_task=True)
    assert scored_images() == len(aois) - len(aois.filter(page="s1p01"))


def test_only_a_listed_sessions_pictures_are_served(sessions, site):
    site.call("sessions")
    name = sessions[0].path.name
    assert request(f"{site.url}picture?session={name}&page=s1p01").body.startswith(b"\x89PNG")
    assert request(f"{site.url}picture?session={name}&page=../part-1/s1p01").status == 404
    assert request(f"{site.url}picture?session=..&page=s1p01").status == 400
    assert "not running" in site.call("command", fails=True, session=name, action="pause")


def test_a_report_is_sandboxed_and_its_token_opens_nothing_else(site):
    Path("data/results/report_study_2026-05-04_093000").mkdir(parents=True)
    Path("data/results/report_study_2026-05-04_093000/index.html").write_text("<p>Report")
    origin = site.url.split("/console/")[0]
    path = site.call("results")[0]["report"]
    assert request(origin + path).headers["Content-Security-Policy"].startswith("sandbox")
    assert request(f"{origin}/console/{path.split('/')[2]}/").status == 403
    assert "no finished result" in site.call("delete-result", fails=True, result="..")


def test_an_export_is_downloaded_and_goes_when_its_participant_withdraws(sessions, site):
    leaver = sessions[0]
    site.call("sessions")
    result = site.call("make-result", kind="tables", session=leaver.path.name)
    wait_for(lambda: not site.call("results")[0]["running"])
    assert site.call("results")[0]["error"] is None
    archive = zipfile.ZipFile(io.BytesIO(request(f"{site.url}download/{result}").body))
    assert f"{result}/pages.csv" in archive.namelist()

    kept = [Path("data/results/ours")]
    kept[0].mkdir()
    who = {"participant": leaver.participant}
    assert "changed" in site.call("withdraw", fails=True, **who, token="another")
    site.call("withdraw", **who, token=site.call("withdrawal", **who)["token"])
    assert session_folders(Path("data")) == [session.path for session in sessions[1:]]
    assert sorted(Path("data/results").iterdir()) == kept
    assert not [path for path in Path().rglob("*") if leaver.participant in path.name]


def test_a_header_that_is_repaired_is_read_again(sessions):
    catalogue = Catalogue(Path("data"))
    catalogue.scan()
    make_real(sessions[0], "renamed")
    catalogue.scan()
    assert catalogue.sessions[sessions[0].path.name].participant == "renamed"


def test_a_plain_recording_is_followed_as_a_finished_session():
    with tracker.connect("sim", screen=tracker.Screen(1280, 800)) as gaze:
        gaze.wait_for_samples()
    (path,) = session_folders(Path("data"))
    follower = Follower(path.name, Session(path))
    follower.update()
    assert (follower.pulse()["ending"], follower.record()["pages"]) == ("finished", [])


def test_the_check_and_the_check_up_give_their_findings(site):
    site.call("save-rig", values={"tracker": "sim"})
    write_protocol('[[block]]\nscenario = "reading"\npages = 999\n')
    assert "passages" in site.call("check", protocol="study.toml")["error"]
    assert "screen" in [row["subject"].lower() for row in site.call("doctor")]
