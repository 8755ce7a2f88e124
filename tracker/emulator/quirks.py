"""The oddities of Gazepoint Control's versions, from its manual, captures and users."""

QUIRKS = {
    "stale_marker": "USER holds a marker of an earlier client",
    "repeats_invalid": "an invalid measurement repeats its last value, instead of reading zero",
    "early_result": "an empty CALIB_RESULT comes during the first calibration point",
    "replays_last_point": "a second calibration begins with the last point of the first",
    "extra_point": "a CALIB_RESULT_PT comes for a point after the last",
    "time_restarts": "TIME restarts from zero at each calibration",
    "missing_spaces": 'replies run attributes together, as in VALUE="0"DUR="0"',
    "unescaped_markers": "quotation marks and brackets in a marker come back as they are",
    "implausible_frequency": "TIME_TICK_FREQUENCY is the manual's 4.7e18",
    "split_packets": "messages are cut anywhere between packets",
    "fixed_screen": "SCREEN_SIZE cannot be set",
    "old_api": "only the fields of 2017 are known, and the rest get a NACK",
}
USUAL = ("stale_marker", "repeats_invalid")
"""Those of the captured GP3."""
