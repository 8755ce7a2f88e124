"""The names in a BIDS dataset, and the files at its root."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

BIDS_VERSION = "1.11.0"
DESCRIPTION = "dataset_description.json"
_LONGEST_LABEL = 40
_README = """\
Eye-tracking data, exported by gazelab.

Each session has its pages and responses in an events file, and its gaze in physio files:
recording-eye1 is the gaze that gazelab analyses, and eye2 and eye3 are the left and the right eye.
Fixations, saccades, blinks and markers are in the physioevents file of eye1. Positions are pixels
from the top left of the screen. participants.tsv gives the ID behind each subject's label.
"""
_INCOMPLETE = """
This dataset is incomplete: some sessions were damaged, and only what could be read is here.
sourcedata/damage.csv says whose they are, and what is wrong with each file.
"""
_PARTICIPANTS = {
    "source_id": {"Description": "The participant's ID in gazelab's tables, as a JSON string."},
    "simulated": {
        "Description": "Whether any of the gaze or answers did not come from a person.",
        "Levels": {"0": "all real", "1": "simulated"},
    },
}


def label(text: str) -> str:
    """BIDS allows only ASCII letters and digits."""
    return re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))[:_LONGEST_LABEL]


def subject_labels(participants: Iterable[str]) -> dict[str, str]:
    """Labels that differ even where letter case is ignored. Legal IDs have first claim."""
    labels: dict[str, str] = {}
    taken: set[str] = set()
    ids = sorted(set(participants), key=lambda who: (label(who) != who, who))
    for who in ids:
        if label(who) and label(who).lower() not in taken:
            labels[who] = label(who)
            taken.add(label(who).lower())
    for who in ids:
        number = 1
        while who not in labels:
            number += 1
            if (candidate := f"{label(who)}x{number}").lower() not in taken:
                labels[who] = candidate
                taken.add(candidate.lower())
    return labels


def write_json(content: Mapping[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")


def write_tsv(table: pl.DataFrame, path: Path) -> None:
    """Packed tables have no header. Text stays on its line, and never starts as a formula does."""
    packed = path.suffix == ".gz"
    text = pl.col(pl.String).str.replace_all(r"[\t\r\n]+", " ").replace("", None)
    if not packed:
        text = text.str.replace(r"^(\s*([=@]|[+-]\s*[^\d.\s]|[+-][\d.]+[^\d.]))", "'$1")
    table.with_columns(text).write_csv(
        path,
        separator="\t",
        null_value="n/a",
        include_header=not packed,
        compression="gzip" if packed else "uncompressed",
        compression_level=1 if packed else None,
        check_extension=False,
    )


def write_root(
    pages: pl.DataFrame, subjects: Mapping[str, str], out: Path, incomplete: bool
) -> None:
    flag = pl.col("simulated").max() if "simulated" in pages.columns else pl.lit(None, pl.Int8)
    people = pages.group_by("participant").agg(simulated=flag)
    rows = sorted(
        (f"sub-{subjects[who]}", json.dumps(who, ensure_ascii=False), simulated)
        for who, simulated in people.iter_rows()
        if (out / f"sub-{subjects[who]}").exists()
    )
    table = pl.DataFrame(rows, ["participant_id", *_PARTICIPANTS], orient="row")
    # As a JSON string, any ID is exact, stays on its line and is text to a spreadsheet.
    table.write_csv(out / "participants.tsv", separator="\t", null_value="n/a")
    write_json(_PARTICIPANTS, out / "participants.json")
    simulated = any(row[2] for row in rows)
    description = {
        "Name": "Eye tracking with gazelab" + " (holds simulated data)" * simulated,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "gazelab", "Version": version("gazelab")}],
    }
    write_json(description, out / DESCRIPTION)
    (out / "README").write_text(_README + _INCOMPLETE * incomplete, "utf-8")
