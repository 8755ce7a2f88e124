"""Fixations, saccades and blinks, found the same way for every tracker."""

from tracker.events.detection import METHODS, detect
from tracker.events.grouping import Events

__all__ = ["METHODS", "Events", "detect"]
