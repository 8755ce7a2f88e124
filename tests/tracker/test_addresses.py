"""Checking an address, as the rig file does, with no device or vendor's library at hand."""

import sys
from pathlib import Path

import pytest

from tracker.devices import check_address
from tracker.errors import TrackerError


@pytest.fixture(autouse=True)
def _no_vendor_libraries(monkeypatch):
    for name in ("pylink", "pygaze", "TittaPy", "TittaPy_v1", "TittaPy_v2"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        ("eyelink://127.0.0.1", "eyelink://host", "IP address"),
        ("facelab://127.0.0.1?udp", "facelab://127.0.0.1?size=x", "size in pixels"),
        ("facelab://127.0.0.1:3000", "facelab://127.0.0.1:99999", "host and port"),
        ("pygaze://opengaze?port=1", "pygaze://opengaze?port=x", "from 1 to 65535"),
        ("tobii://", "tobii://my tracker", "does not name a Tobii"),
        ("tobii://TPSP1-010?rate_hz=600", "tobii://?rate=600", "did you mean 'rate_hz'"),
        ("tobii://tet-tcp://127.0.0.1", "tobii://?rate_hz=fast", "whole number"),
        ("driver://mine.py?x", "driver://?x", "driver's file"),
    ],
)
def test_each_kind_is_checked_by_its_own_parser(good, bad, words):
    Path("mine.py").write_text("raise SystemExit", encoding="utf-8")
    check_address(good)
    with pytest.raises(TrackerError, match=words):
        check_address(bad)
