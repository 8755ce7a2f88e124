"""`gazelab emulator`: an emulated Gazepoint, to rehearse sessions with."""

import contextlib
import time
from argparse import Namespace

from tracker import Screen
from tracker.emulator import Emulator
from tracker.emulator.quirks import QUIRKS, USUAL


def main(args: Namespace) -> None:
    quirks = QUIRKS if "all" in args.quirk else [*USUAL, *args.quirk]
    screen = Screen(*args.screen) if args.screen else None
    with (
        Emulator(args.port, args.rate, screen, quirks=quirks) as emulator,
        contextlib.suppress(KeyboardInterrupt),
    ):
        print(
            f"An emulated Gazepoint is running. In another terminal, give a session "
            f"--tracker {emulator.address}\nCtrl+C stops it."
        )
        while True:
            time.sleep(3600)
