"""Stored sessions, changed as a test needs them."""

import json

from experiment.session.stored import HEADER
from tracker.recording.seal import SEAL, seal


def edit_header(session, **changes):
    """As if it had been recorded so."""
    path = session / HEADER
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), "utf-8")
    seal(session, [path], headers=[HEADER])


def unseal(session):
    """Like a session of format 1, which has no checksums."""
    edit_header(session, format=1)
    (session / SEAL).unlink()
