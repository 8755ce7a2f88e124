"""Gaze on disk: plain files that only ever grow, so a crash can cut off the tail and no more."""

FORMAT = 2
HEADER = "recording.json"
SAMPLES = "samples.bin"
NOTICES = "notices.jsonl"
