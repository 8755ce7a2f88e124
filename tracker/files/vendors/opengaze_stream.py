"""The bytes that an Open Gaze server sent, bare or inside PyOpenGaze's debug log."""

import json
import re
from contextlib import suppress
from pathlib import Path

import polars as pl

from tracker.devices.opengaze import Decoder, Message
from tracker.errors import GazelabError
from tracker.files.table import LIMIT_MB
from tracker.files.text import read_text
from tracker.files.vendors.contents import Contents, left_out
from tracker.files.vendors.records import interpret_records
from tracker.screen import Screen

_LOGGED_READ = re.compile(r"^[\d:.]+ Raw instring: b?'(.*)'\s*$", re.MULTILINE)


def read(path: Path, screen: Screen) -> Contents:
    text = read_text(path, LIMIT_MB, "backslashreplace")
    if reads := _LOGGED_READ.findall(text):
        text = "".join(reads).replace(r"\r\n", "\n")
    return decode(path, text, screen)


def decode(path: Path, text: str, screen: Screen) -> Contents:
    messages = Decoder().feed(text.encode() + b"\n")
    numbers = [number for number, message in enumerate(messages, 1) if message.tag == "REC"]
    if not numbers:
        raise GazelabError(f"{path} holds no REC messages; capture with ENABLE_SEND_DATA on.")
    rows = [messages[number - 1].fields for number in numbers]
    records = pl.DataFrame(rows, infer_schema_length=None).select(pl.all().replace("", None))
    stated = _screen(messages)
    contents, malformed = interpret_records(path, records, stated or screen)
    contents.screen = stated
    contents.events["device_messages"] = pl.DataFrame(
        [(tag, json.dumps(fields)) for tag, fields in messages if tag not in ("", "REC")],
        {"kind": pl.String, "details": pl.String},
        orient="row",
    )
    broken = [number for number, message in enumerate(messages, 1) if not message.tag]
    contents.notes += left_out("message", broken + [numbers[index] for index in malformed])
    return contents


def _screen(messages: list[Message]) -> Screen | None:
    for tag, fields in reversed(messages):
        if tag == "ACK" and fields.get("ID") == "SCREEN_SIZE":
            with suppress(KeyError, ValueError, GazelabError):
                return Screen(int(fields["WIDTH"]), int(fields["HEIGHT"]))
    return None
