"""What the commands that record have to settle first: who, with which tracker, on what screen."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from experiment.display import Monitor
from experiment.session import backup
from experiment.session.folder import check_participant
from experiment.session.history import History
from experiment.settings.rig import DEFAULT_FILE, Rig, length_mm, publish_place, save_rig
from tracker import GazelabError, devices
from tracker.acquisition.commands import Sharing
from tracker.devices import gazepoint

_QUESTIONS = {
    "width_mm": "How wide is the screen's picture from left to right, in cm?",
    "distance_mm": "How far are the participant's eyes from the screen, in cm?",
}
_LARGEST_CM = 200
"""Somebody who is asked for centimetres and types more than this means millimetres."""


def _answer(question: str) -> str | None:
    """None if nobody is there. On Windows the null device passes for a terminal, and just ends."""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    print(f"{question} ", end="", flush=True)
    line = sys.stdin.readline()
    return line.strip() if line else None


def agrees(question: str) -> bool | None:
    """None if nobody is there to answer."""
    answer = _answer(f"{question} [y/N]")
    return None if answer is None else answer.lower() in ("y", "yes")


def find_tracker(named: str | None, rig: Rig) -> str | None:
    """A tracker that was named is used or fails; only otherwise is this computer searched."""
    address = named or rig.tracker or gazepoint.find_local()
    if address:
        devices.check_address(address)
    return address


def offer_simulator() -> str:
    if not agrees("No tracker was found. Use the simulator instead?"):
        raise GazelabError(
            "No tracker was named or found on this computer; start Gazepoint Control, give "
            "--tracker ADDRESS, or use --tracker sim for simulated gaze."
        )
    return "sim"


def sharing(args: Namespace, rig: Rig) -> Sharing:
    try:
        publish = publish_place(args.publish) or rig.publish
    except ValueError as error:
        raise GazelabError(f"In --publish, {error}.") from error
    return Sharing(str(publish) if publish else None, args.lsl_markers or rig.lsl_markers)


def admit(data: Path, participant: str, ask: bool = True) -> History:
    check_participant(participant)
    history = History(data, participant)
    for other in [] if history.own else history.similar:
        same = agrees(f"{other} has been here. Is {participant} the same person?") if ask else None
        if same:
            return History(data, other)
        if same is None:
            print(f"{history.participant} counts as a new participant, and not as {other}.")
    name = history.participant
    if history.own and name != participant:
        print(f"'{participant}' is taken to be {name}, who has been here before.")
    if history.own and ask:
        question = f"{name} has {len(history.own)} session(s) in {data}. Start another?"
        if agrees(question) is False:
            raise GazelabError(f"{name} has been used in {data}; choose another ID.")
    return history


@contextmanager
def backing_up(data: Path, folder: Path | None) -> Iterator[None]:
    """Warns first, and copies the session however it ends. A failed start is not kept waiting."""
    for warning in backup.standing(data, folder).warnings:
        print(f"WARNING: {warning}")
    earlier = set(data.glob("*/part-*"))
    try:
        yield
    finally:
        if set(data.glob("*/part-*")) - earlier:
            for line in backup.catch_up(data, folder).lines:
                print(line)


def measured(
    rig: Rig, file: Path | None, monitor: Monitor | None, whole_px: tuple[int, int], ask: bool
) -> Rig:
    """The rig for a real tracker. What the monitor does not tell is asked for once, and saved."""
    lengths: dict[str, float] = {}
    for key in rig.missing_lengths(monitor):
        if ask and key in _QUESTIONS:
            lengths |= _ask_length(key, whole_px)
    file = file or DEFAULT_FILE
    if lengths:
        listed = ", ".join(f"{key} = {value:g}" for key, value in lengths.items())
        try:
            save_rig(file, lengths)
            print(f"Saved in {file.resolve()}: {listed}.")
        except OSError:
            print(f"{file} cannot be written, so add this to it yourself: {listed}.")
    rig = rig.model_copy(update=lengths).with_size_of(monitor)
    if missing := rig.missing_lengths(None):
        print(f"Degrees are marked as assumed, since {file} lacks {', '.join(missing)}.")
    return rig


def _ask_length(key: str, whole_px: tuple[int, int]) -> dict[str, float]:
    """As keys of the rig. There are none if nobody is there."""
    while (typed := _answer(_QUESTIONS[key])) is not None:
        try:
            mm = length_mm(typed)
            if mm <= _LARGEST_CM:
                mm = length_mm(typed, unit="cm")
            lengths = {key: mm}
            if key == "width_mm":  # pixels are square
                lengths["height_mm"] = round(mm * whole_px[1] / whole_px[0], 1)
            Rig.model_validate(lengths)
        except ValidationError:
            print(f"{mm / 10:g} cm cannot be right; type the length with its unit, like 65 cm.")
        except ValueError as error:
            print(f"{error}.")
        else:
            return lengths
    return {}
