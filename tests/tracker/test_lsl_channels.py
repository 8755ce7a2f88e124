from math import inf, isnan, nan

import pytest

from tracker.devices.lsl.channels import Channel, Stream, map_channels, repeat_detector
from tracker.errors import TrackerError
from tracker.screen import Screen

SCREEN = Screen(1000, 500)
EYELINK = (
    "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea "
    "pixelsPerDegreeX pixelsPerDegreeY eyelink_timestamp LSL_timestamp"
)


def labelled(labels, unit="", name="gaze"):
    return Stream(name, "Gaze", "", [Channel(label, unit=unit) for label in labels.split()])


def read(stream, values, **options):
    """The numbers that a sample's reading has."""
    reading = map_channels(stream, SCREEN, options)(values, 12.5)
    assert reading.device_s == 12.5
    assert list(reading.fields.values()) == [str(value) for value in values]
    numbers = reading._asdict()
    del numbers["device_s"], numbers["fields"]
    if reading.counter == -1:
        del numbers["counter"]
    return {name: round(value, 9) for name, value in numbers.items() if not isnan(value)}


def refusal(stream, **options):
    with pytest.raises(TrackerError) as error:
        map_channels(stream, SCREEN, options)
    return str(error.value)


def test_each_described_channel_lands_in_its_own_column():
    channels = [
        Channel("a", "FrameNumber"),
        *(Channel("b", kind, "right", "pixels") for kind in ("ScreenY", "ScreenX", "Diameter")),
        *(Channel("", kind, "left", "normalized") for kind in ("ScreenX", "ScreenY", "Confidence")),
        Channel("c", "Diameter", "left", "mm"),
    ]
    stream = Stream("gaze", "Gaze", "", channels)
    right = {"counter": 7, "right_x": 0.3, "right_y": 0.4, "right_pupil_au": 40}
    pupil = {"left_pupil_mm": 3.5}
    values = [7, 200, 300, 40, 0.1, 0.2, 0.5, 3.5]
    assert read(stream, values) == dict(x=0.2, y=0.3, left_x=0.1, left_y=0.2, **right, **pupil)
    assert read(stream, values, min_confidence="0.6") == dict(x=0.3, y=0.4, **right, **pupil)
    assert read(stream, [nan, 200, inf, 0, 0.1, 0.2, 0, -1]) == {}


@pytest.mark.parametrize("labels", ["x y", "gaze_x gaze_y", "GazeX GazeY", "ScreenX ScreenY"])
def test_plain_labels_need_a_unit(labels):
    assert read(labelled(labels, "px"), [100, 100]) == {"x": 0.1, "y": 0.2}
    assert read(labelled(labels), [0.1, 0.2], unit="fraction") == {"x": 0.1, "y": 0.2}
    for unit in ("", "percent", "degrees"):
        assert "unit=pixels or unit=fraction" in refusal(labelled(labels, unit))


def test_a_streams_own_combined_gaze_is_not_replaced_by_the_mean():
    stream = labelled("x y left_x left_y valid", "normalized")
    assert read(stream, [0.1, 0.2, 0.3, 0.4, 1]) == {
        "x": 0.1,
        "y": 0.2,
        "left_x": 0.3,
        "left_y": 0.4,
    }
    assert read(stream, [0.1, 0.2, 0.3, 0.4, 0]) == {}


def test_gazepoint():
    stream = labelled("FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV", "percent")
    assert read(stream, [0.25, 1.1, 3, 0.2, 9, 1]) == {"x": 0.25, "y": 1.1, "device_fixation": 9}
    assert read(stream, [0.25, 0.5, 3, 0.2, 9, 0]) == {}
    assert read(stream, [12345.0, 0.5, 3, 0.2, 9, 1]) == {"device_fixation": 9}


@pytest.mark.parametrize("missing", [0, -32768])
def test_eyelink(missing):
    values = [missing, missing, 250, 100, 0, 900, 30, 30, 5000, 1]
    right = {"right_x": 0.25, "right_y": 0.2, "right_pupil_au": 900}
    assert read(labelled(EYELINK), values) == dict(x=0.25, y=0.2, **right)
    assert read(labelled(EYELINK), values, size="500x400")["y"] == 0.25


def test_only_a_polling_apps_repeats_are_repeats():
    samples = [
        [x, 1, 0, 0, 9, 0, 30, 30, ms, sent]
        for sent, (x, ms) in enumerate([(1, 5), (1, 5), (2, 5), (2, 6)])
    ]
    assert list(map(repeat_detector(labelled(EYELINK)), samples)) == [False, True, False, False]
    assert not any(map(repeat_detector(labelled("x y")), [[1, 2], [1, 2]]))


def test_titta():
    stream = Stream("Tobii_gaze", "Gaze", "TittaLSL:Tobii_gaze@1", [Channel()] * 37)
    left, right = [0.1, 0.2, 9, 9, 9, 1, 9, 3.5, 0], [0.3, 0.4, 9, 9, 9, 0, 9, 4.5, 1]
    values = [*left, *[9] * 9, *right, *[9] * 10]
    expected = {"x": 0.1, "y": 0.2, "left_x": 0.1, "left_y": 0.2, "right_pupil_mm": 4.5}
    assert read(stream, values) == expected


def test_tobii_pro():
    stream = labelled("left_x left_y left_pupil right_x right_y right_pupil", "screencoords")
    expected = {"x": 0.3, "y": 0.4, "right_x": 0.3, "right_y": 0.4, "right_pupil_mm": 4.5}
    assert read(stream, [nan, nan, nan, 0.3, 0.4, 4.5]) == expected


def typed(name, kind, system=""):
    channels = [Channel(axis, kind + axis.upper(), "both", "pixels", system) for axis in "xy"]
    return Stream(name, "Gaze", "", channels)


@pytest.mark.parametrize(
    "stream",
    [
        *(typed(name, "Screen") for name in ("pupil_capture", "pupil_labs_Gaze", "A_Neon Gaze")),
        typed("glasses", "Screen", "camera-space"),
        typed("ray", "Direction"),
        labelled("x y z", "normalized"),
        labelled("x y gaze_x", "pixels"),
    ],
)
def test_what_is_not_clearly_on_the_screen_is_refused_unless_mapped_by_hand(stream):
    assert "its channels are 0 x, 1 y" in refusal(stream)
    values = [0.1, 0.25, 0][: len(stream.channels)]
    assert read(stream, values, x="x", y="1", unit="fraction", origin="bottom")["y"] == 0.75


def test_eyes_mapped_by_hand():
    options = {"left_x": "a", "left_y": "b", "right_x": "c", "right_y": "d", "right_valid": "e"}
    options |= {"left_pupil": "f", "pupil_unit": "mm", "counter": "6", "size": "100x10"}
    expected = {"x": 0.1, "y": 0.2, "left_x": 0.1, "left_y": 0.2, "left_pupil_mm": 5, "counter": 6}
    assert read(labelled("a b c d e f g"), [10, 2, 30, 4, 0, 5, 6], **options) == expected


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"units": "pixels"}, "did you mean 'unit'"),
        ({"unit": "cm"}, "fraction, pixels"),
        ({"size": "0x10"}, "1920x1080"),
        ({"min_confidence": "nan"}, "a number"),
        ({"x": "0"}, "x and y go together"),
        ({"x": "0", "y": "2"}, "no channel '2'"),
    ],
)
def test_bad_options(options, said):
    assert said in refusal(labelled("x y", "pixels"), **options)
