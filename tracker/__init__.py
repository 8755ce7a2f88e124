"""Gaze in: devices, acquisition, recording and calibration measures.

>>> import tracker
>>> with tracker.connect("sim", screen=tracker.Screen(1920, 1080), record=False) as gaze:
...     gaze.mark("trial 1")
...     sample = gaze.latest()
"""

from tracker.acquisition.client import Gaze, connect
from tracker.errors import GazelabError, TrackerError
from tracker.samples import Notice, Sample
from tracker.screen import Screen

__all__ = ["Gaze", "GazelabError", "Notice", "Sample", "Screen", "TrackerError", "connect"]
