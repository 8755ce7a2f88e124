"""Random faults while recording, and random damage afterwards.

The rule: every export either equals the clean one or says what is missing, and live labels equal
`predict session`. GAZELAB_CASES=N runs N cases of each kind; a case's number is its seed.
"""

import os
import shutil
from math import nan
from pathlib import Path
from random import Random
from typing import NamedTuple

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from experiment.cli import main
from experiment.session.notes import add_note, flag_page
from experiment.session.stage import Stage
from experiment.session.stored import session_folders
from tests.helpers import make_images, only_session, table
from tests.sessions import unseal
from tracker.devices.sim import Simulator
from tracker.samples import Reading

CASES = int(os.environ.get("GAZELAB_CASES", 0))
PROTOCOL = """
questionnaire = false
break_between_blocks = false
images.folder = "photos"
calibration = {points = 5, correct = true}
[[block]]
scenario = "best-choice"
concept = "cats"
[[block]]
scenario = "reading"
limit_s = {reading = 7, skimming = 5, scanning = 5, proofreading = 6}
"""
RECORDED = ("pages", "samples", "aois", "labels", "responses", "calibrations", "markers", "notes")
KINDS = ("silence", "eyes lost", "stall")


def run(folder, data, seed, *options):
    who = f"--participant p --tracker sim://offset_deg=0.3 --autopilot --seed {seed} --pages 6"
    arguments = ["run", folder / "study.toml", *who.split(), "--screen", "800x600", *options]
    return main([*map(str, arguments), "--data", str(data)])


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    make_images(folder / "photos", {"cats": 8, "dogs": 24})
    (folder / "study.toml").write_text(PROTOCOL, "utf-8")
    return folder


@pytest.fixture(scope="module")
def clean(lab):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("experiment.commands.run.has_screen", lambda: False)
        assert run(lab, lab / "data", 1) == 0
    add_note(only_session(lab / "data"), "A door slammed.")
    flag_page(only_session(lab / "data"), "s1p02", True)
    assert main(["export", str(lab / "data"), "--out", str(lab / "tables")]) == 0
    return {name: table(lab / "tables", name) for name in RECORDED}


def harm(path, random, sealed):
    """Without checksums, a changed byte or a few zeros may be just another value."""
    data = path.read_bytes()
    at = random.randrange(len(data))
    how = random.choice(["delete", "cut", "zero", *["flip", "drop", "add"] * sealed])
    length = random.randint(1, 400) if sealed else random.randint(400, 4000)
    if how == "delete":
        return path.unlink()
    return path.write_bytes(
        {
            "cut": data[:at],
            "zero": data[:at] + bytes(len(data[at : at + length])) + data[at + length :],
            "flip": data[:at] + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :],
            "drop": data[:at] + data[at + length :],
            "add": data + random.randbytes(length),
        }[how]
    )


def on_pages(rows, pages):
    kept = rows.filter(pl.col("page").is_in(pages))
    return kept.select("page", pl.col("^(aoi|t_ms|x_px|y_px|duration_ms|counter)$"))


@pytest.mark.parametrize("case", range(CASES or 24))
def test_an_export_of_damaged_files_is_the_clean_one_or_says_what_is_missing(
    lab, clean, capsys, case
):
    random, sealed = Random(case), case % 3 > 0
    (session,) = session_folders(Path(shutil.copytree(lab / "data", "data")))
    if not sealed:
        unseal(session)
    files = [path for path in sorted(session.rglob("[!.]*.*")) if path.stat().st_size]
    pictures = [path for path in files if path.suffix == ".png"]
    # With no seal, nothing records that there were notes, or what a picture held.
    files = [p for p in files if p not in pictures and (sealed or p.name != "notes.jsonl")]
    harmed = random.sample(files + [random.choice(pictures)] * sealed, random.choice([1, 1, 2, 3]))
    before = {path: path.read_bytes() for path in harmed}
    for path in harmed:
        harm(path, random, sealed)

    status = main(["export", "data", "--out", "out"])
    said = capsys.readouterr().err
    assert main(["verify", "data"]) == status
    if not Path("out/pages.csv").exists():
        assert status == 1 and session.name in said and len(harmed) > 1
        return
    found = {name: table("out", name) for name in RECORDED if Path(f"out/{name}.csv").exists()}
    pages = found["pages"]
    if status:
        named = set(table("out", "damage")["file"])
        assert session.name in said and named & {p.relative_to(session).as_posix() for p in harmed}
        assert set(pages["session_damaged"]) <= {1}
    elif sealed:  # these two go on growing, so an unfinished line or one line less is no damage
        changed = {p.name for p in harmed if not p.exists() or p.read_bytes() != before[p]}
        assert changed <= {"seal.jsonl", "notes.jsonl"}
    if not status and set(pages["session_complete"]) == {1}:
        for name in RECORDED:  # the last moments of an unsealed session may be taken by a crash
            rows, whole = found[name], clean[name]
            if not sealed and name == "samples":
                rows, whole = rows.drop_nulls("page"), whole.drop_nulls("page")
            assert_frame_equal(rows, whole, check_dtypes=False)
    usable = [row["page"] for row in pages.iter_rows(named=True) if row["usable"]]
    for name in ("pages", "samples", "aois") if usable else ():
        assert on_pages(found[name], usable).equals(on_pages(clean[name], usable))
    if {path.name for path in harmed}.isdisjoint({"samples.bin", "log.jsonl", "notes.jsonl"}):
        assert pages["usable"].equals(clean["pages"]["usable"])


class Fault(NamedTuple):
    kind: str
    start_s: float
    end_s: float


class Killed(BaseException):
    pass


def inject(monkeypatch, faults, kill_s):
    """On the simulator's clock. A stall delivers late what a silence loses."""
    output_until, next_frame = Simulator.output_until, Stage.next_frame
    held = []

    def faulty(self, now_s):
        for t_s, item in output_until(self, now_s):
            kinds = {fault.kind for fault in faults if fault.start_s <= t_s < fault.end_s}
            if isinstance(item, Reading) and "silence" in kinds:
                continue
            if isinstance(item, Reading) and "eyes lost" in kinds:
                item = Reading(item.device_s, item.counter, nan, nan)
            held.append(item)
            while held and "stall" not in kinds:
                yield t_s, held.pop(0)

    def until_killed(self):
        if self.gaze.now_s() > kill_s:
            self.folder.flush()
            shutil.copytree("data", "as-left", ignore=shutil.ignore_patterns(".*"))
            raise Killed
        return next_frame(self)

    monkeypatch.setattr(Simulator, "output_until", faulty)
    monkeypatch.setattr(Stage, "next_frame", until_killed)


def assert_live_equals_offline(out):
    assert main(["export", "data", "--out", out]) == 0
    pages, live = table(out, "pages"), table(out, "labels")
    blind = pages.filter(pl.col("samples") == pl.col("invalid_samples"))["page"]
    assert not set(blind) & set(live["page"])
    if len(live):
        for study in ("data", out):
            assert main(["predict", "session", study, "--out", f"{out}-{study}.csv"]) == 0
            again = table(".", f"{out}-{study}").filter(
                pl.col("page").is_in(live["page"].implode())
            )
            # What a crash kept from the disk is marked, and cannot be labelled again.
            whole = pl.col("page").is_in(pages.filter(damaged=0)["page"].implode())
            assert again.filter(whole).equals(live.filter(whole))
    return pages, live


@pytest.mark.parametrize("case", range(CASES or 5))
def test_faults_while_recording_are_marked_and_change_no_label(lab, case):
    random = Random(case)
    starts_s = [random.uniform(2, 40) for _ in range(random.randint(1, 4))]
    faults = [Fault(random.choice(KINDS), at, at + random.choice([0.3, 3, 25])) for at in starts_s]
    kill_s = random.choice([random.uniform(5, 45), 1e9])
    with pytest.MonkeyPatch.context() as patch:
        inject(patch, faults, kill_s)
        try:
            assert run(lab, "data", case, "--no-calibration") == 0
        except Killed:
            shutil.rmtree("data")
            Path("as-left").rename("data")
    first = only_session().parts[0]
    first.measure()
    pages, _ = assert_live_equals_offline("out")
    for page in first.run.pages:
        row, span_s = pages.row(by_predicate=pl.col("page") == page.name, named=True), {}
        for fault in faults:
            within_s = min(fault.end_s, page.end_s) - max(fault.start_s, page.onset_s)
            span_s[fault.kind] = max(within_s, span_s.get(fault.kind, -1e9))
        if span_s.get("silence", 0) > 1.1 or span_s.get("eyes lost", 0) > row["duration_ms"] / 2000:
            assert (row["usable"], row["learnt_from"]) == (0, 0), row
        if span_s.get("silence", 0) > 0.6:
            assert row["gap"] == 1
        if max(span_s.values()) < 0 and page is not first.run.pages[-1]:
            assert row["usable"] == 1, row

    if not only_session().complete:
        assert main(["resume", "data"]) == 0
    pages, live = assert_live_equals_offline("resumed")
    assert len(pages) == 6 and set(pages["session_complete"]) == {1}
    assert set(pages.filter(usable=1)["page"]) <= set(live["page"])
