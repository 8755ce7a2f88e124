"""Who comes next, and what the data folder says of an ID."""

import itertools
import re
import unicodedata
from datetime import date
from typing import Any

from experiment.console.catalogue import DAMAGE, Catalogue
from experiment.session.folder import MAX_ID_LENGTH
from experiment.session.history import History, plain_id
from experiment.settings.protocol import Protocol
from experiment.web.calls import FieldsError

_NUMBERED = re.compile(r"(.*?)(\d{1,9})(\D*)", re.DOTALL)


def next_id(catalogue: Catalogue, simulated: bool) -> str:
    """One past the highest of the IDs that are written like the newest."""
    sessions = sorted(catalogue.sessions.values(), key=lambda session: session.started)
    ids = [session.participant for session in sessions if session.simulated == simulated]
    numbered = [found for name in ids if (found := _NUMBERED.fullmatch(name))]
    before, digits, after = "rehearsal-" if simulated else "P", "00", ""
    if numbered and not simulated:
        before, digits, after = numbered[-1].groups()
    highest = max((int(f[2]) for f in numbered if (f[1], f[3]) == (before, after)), default=0)
    taken = {plain_id(session.participant) for session in sessions}
    names = (f"{before}{number:0{len(digits)}}{after}" for number in itertools.count(highest + 1))
    return next(name for name in names if plain_id(name) not in taken)


def check_id(participant: str) -> None:
    categories = {unicodedata.category(letter) for letter in participant}
    # A command line cannot carry these.
    if participant == "--" or categories & {"Cc", "Cs"}:
        raise FieldsError({"participant": "participant cannot be used as it is; type another."})
    if not 0 < len(participant) <= MAX_ID_LENGTH:
        raise FieldsError({"participant": f"participant needs 1 to {MAX_ID_LENGTH} characters."})


def suggest(
    catalogue: Catalogue, protocol: Protocol, typed: str, simulated: bool, group: int | None = None
) -> dict[str, Any]:
    """For the next ID and group, if none was typed."""
    catalogue.scan()
    history = History(catalogue.data, typed if typed.strip() else next_id(catalogue, simulated))
    check_id(participant := history.participant)
    day = history.day_on(date.today())
    if protocol.days > 1:
        day = 1 + sum(
            s.complete and s.protocol_name == protocol.name for s in history.like(simulated)
        )
    similar = history.similar
    doubts = [
        f"“{participant}” is nearly the same as “{name}”, who has been here." for name in similar
    ]
    doubts += _doubts(history, protocol, day, simulated)
    usual = history.group(protocol.name, simulated)
    has_group = any(session.protocol_name == protocol.name for session in history.like(simulated))
    if has_group and group not in (None, usual):
        doubts.append(f"“{participant}” has been in group {usual} so far.")
    return {
        "participant": participant,
        "session": history.next_session,
        "day": day,
        "days": protocol.days,
        "group": usual if group is None else group,
        "similar": similar,
        "doubts": doubts,
    }


def _doubts(history: History, protocol: Protocol, day: int, simulated: bool) -> list[str]:
    if not history.own:
        return []
    last, name = history.own[-1], f"“{history.participant}”"
    try:
        unfinished = last.protocol and not last.complete
    except DAMAGE:
        unfinished = False
    doubts = []
    if unfinished:
        doubts.append(f"{name} has an unfinished session. After a new one, it cannot be resumed.")
    if simulated and history.like(simulated=False):
        doubts.append(f"{name} is a real participant, and this session would be simulated.")
    if day > protocol.days > 1:
        doubts.append(f"{name} has done all {protocol.days} days.")
    elif protocol.days == 1 or last.started.date() == date.today():
        doubts.append(f"{name} has been here before, last on {last.started:%Y-%m-%d at %H:%M}.")
    return doubts
