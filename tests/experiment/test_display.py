"""The window on each system's desktop: what covers it, its keys, its pixels and its monitor."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from queue import SimpleQueue

import pytest

from experiment.display import Monitor, monitors
from experiment.display.desktop import believable_mm, edid_mm
from experiment.screens.view import Click, Key
from tests.desk import Desk
from tests.helpers import linux_only, posix_only, wait_for
from tracker import GazelabError
from tracker.process import Child

SIZE = (1280, 800)
RED = (255, 0, 0)
OPEN = """
display = open_window({}, find_monitor({}))
display.show(View("red", lambda: Image.new("RGB", display._size_px, "red")))
display.poll() or None
"""
windows_only = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


@pytest.fixture
def screen(xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", xvfb(*SIZE))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    return Desk(os.environ["DISPLAY"])


@pytest.fixture
def ask(screen):
    """Runs lines in the window's process, and returns the value of the last."""
    replies = SimpleQueue()
    child = Child("tests.experiment.window_process", replies.put)

    def run(code):
        child.send(code)
        reply = replies.get(timeout=120)
        assert reply, child.why_ended()
        return reply[0]

    yield run
    child.stop(10)


def is_hidden(ask):
    """After a look that began later than this call."""
    time.sleep(0.06)
    return ask("display.poll()\ndisplay.hidden")


def inputs(ask, count):
    given = []
    wait_for(lambda: given.extend(ask("display.poll()")) or len(given) >= count)
    return given


@contextlib.contextmanager
def running(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {missing[0]}")
    started = [subprocess.Popen([program], stderr=subprocess.DEVNULL) for program in programs]
    try:
        yield
    finally:
        for process in started:
            process.kill()
            process.wait()


def check_covering(screen, ask):
    wait_for(lambda: not is_hidden(ask))
    for box, clear, hides in [
        ((300, 200, 100, 60), False, True),
        ((900, 0, 300, 300), False, False),  # beside it
        ((792, 0, 300, 300), False, False),  # no more than a border
        ((0, 0, *SIZE), True, False),
        ((0, 0, *SIZE), False, True),
    ]:
        with screen.window(*box, clear):
            assert is_hidden(ask) == hides, box
        wait_for(lambda: not is_hidden(ask))


def test_a_window_is_hidden_while_another_covers_part_of_it(screen, ask):
    ask(OPEN.format((800, 600), 1))
    check_covering(screen, ask)
    assert ask("display.place, display.whole_screen") == ((0, 0, 800, 600), (0, 0, *SIZE))
    assert "leave out --screen" in ask("display.timing_problem")


def test_the_page_reaches_the_framebuffer_and_is_shown_again_once_uncovered(screen, ask):
    ask(OPEN.format((800, 600), 1))
    assert ask("""
display._draw(display._textures[display._view])
display._window._getFrame(buffer="back").getcolors()
""") == [(800 * 600, RED)]
    with screen.window(300, 200, 100, 60):
        assert is_hidden(ask)
    wait_for(lambda: not is_hidden(ask) and screen.screenshot().getpixel((350, 230)) == RED)


@linux_only("runs a window manager and a compositor")
def test_covering_and_minimising_are_seen_under_a_compositor(screen, ask):
    def is_managed():
        return not subprocess.run(["xdotool", "get_desktop"], capture_output=True).returncode

    with running("openbox", "xcompmgr"):
        wait_for(is_managed)
        ask(OPEN.format((800, 600), 1))
        check_covering(screen, ask)
        window = ask("display._handle._window")
        screen.run("xdotool", "windowminimize", window)
        wait_for(lambda: is_hidden(ask))
        screen.run("xdotool", "windowactivate", window)
        wait_for(lambda: not is_hidden(ask))


@windows_only
def test_a_full_screen_on_windows_can_be_covered_or_minimised(screen, ask):
    ask(OPEN.format(SIZE, 1))
    assert not is_hidden(ask)
    with screen.window(300, 200, 100, 60):
        assert is_hidden(ask)
    assert not is_hidden(ask)
    ask("display._handle.minimize()")
    assert is_hidden(ask)


@windows_only
def test_a_small_window_on_windows_waits_for_the_compositor_after_the_swap(ask):
    ask(OPEN.format((800, 600), 1))
    assert ask("""
import ctypes, pyglet.libs.win32
calls = []
display._handle.context.flip = lambda: calls.append("swap")
for library in (ctypes.windll.dwmapi, pyglet.libs.win32._dwmapi):
    library.DwmFlush = lambda: calls.append("wait")
display.show(display._view)
calls
""") == ["swap", "wait"]


@linux_only("changes the layout with setxkbmap")
def test_the_digit_row_answers_on_any_layout(screen, ask):
    if not shutil.which("setxkbmap"):
        pytest.skip("needs setxkbmap")
    ask(OPEN.format(SIZE, 1))
    screen.move(400, 300)
    for layout, letter in [("fr", "a"), ("cz", "q"), ("th", None), ("us", "q")]:
        screen.run("setxkbmap", layout)
        screen.press(*range(10, 20), 24)
        *digits, other = inputs(ask, 11)
        assert digits == [Key(digit) for digit in "1234567890"], layout
        assert letter in (None, other.name), "letters follow the layout"
    screen.run("setxkbmap", "fr")
    screen.run("xdotool", "keydown", 11)
    assert inputs(ask, 1) == [Key("2")] and ask("display.is_held('2')")
    screen.run("xdotool", "keyup", 11)
    wait_for(lambda: not ask("display.poll()\ndisplay.is_held('2')"))


def test_a_size_that_the_system_made_up_is_not_reported(ask):
    assert ask("find_monitor(1)") == Monitor(1, *SIZE, None, None)


@linux_only("divides the screen with xrandr")
def test_the_second_of_two_monitors_has_its_own_size_and_place(screen, ask):
    if not shutil.which("xrandr"):
        pytest.skip("needs xrandr")
    screen.run("xrandr", "--setmonitor", "left", "480/127x800/212+0+0", "screen")
    screen.run("xrandr", "--setmonitor", "right", "800/376x600/282+480+0", "none")
    assert ask("find_monitor(1), find_monitor(2)") == (
        Monitor(1, 480, 800, None, None),
        Monitor(2, 800, 600, 376, 282),
    )
    ask(OPEN.format((800, 600), 2))
    assert ask("display.place, display.whole_screen") == ((480, 0, 800, 600),) * 2
    wait_for(lambda: screen.screenshot().getpixel((480, 0)) == RED)
    assert screen.screenshot().getpixel((479, 0)) != RED
    with screen.window(0, 0, 480, 800):  # the operator's
        assert not is_hidden(ask)


def edid(width_mm, height_mm, size_cm):
    block = bytearray(b"\0" + b"\xff" * 6).ljust(128, b"\0")
    block[21:23] = size_cm
    block[66:69] = width_mm % 256, height_mm % 256, width_mm // 256 * 16 + height_mm // 256
    return bytes(block)


def test_an_edid_gives_its_size_if_it_agrees_with_itself():
    assert edid_mm(edid(527, 296, (53, 30))) == (527, 296)
    assert edid_mm(edid(160, 90, (121, 68))) is None
    assert edid_mm(edid(527, 296, (53, 30))[:100]) is None
    assert edid_mm(bytes(128)) is None


@windows_only
def test_windows_takes_the_size_from_the_monitors_key_in_the_registry(ask):
    assert ask(f"""
import winreg
winreg.QueryValueEx = lambda key, name: ({{"EDID": {edid(518, 324, (52, 32))!r}}}[name], 3)
find_monitor(1)
""") == Monitor(1, *SIZE, 518, 324)


@pytest.mark.parametrize(
    ("reported", "size_px", "believed"),
    [
        ((527, 296), (1920, 1080), (527, 296)),
        ((527, 296), (1080, 1920), (296, 527)),
        ((286.5, 179.1), (2880, 1800), (286.5, 179.1)),
        ((508, 286), (1920, 1080), None),  # 96 dpi
        ((677, 381), (1920, 1080), None),  # 72 dpi, which macOS falls back on
        ((527, 296), (1280, 1024), None),  # stretched, or with black bars
        ((1600, 900), (1920, 1080), None),
        ((53, 30), (1920, 1080), None),
        ((0, 0), (1920, 1080), None),
    ],
)
def test_only_a_believable_size_is_taken(reported, size_px, believed):
    assert believable_mm(reported, size_px) == believed


# macOS's own parts are stood in for, around the real PsychoPy. The screen is a Retina one.
MACOS = """
import sys, types
from types import SimpleNamespace as Thing
import pyglet
sys.modules["Quartz"] = Thing(
    CGDisplayCopyDisplayMode=lambda display: "mode",
    CGDisplayModeGetPixelWidth=lambda mode: 2560,
    CGDisplayIsInMirrorSet=lambda display: 0,
    CGDisplayScreenSize=lambda display: Thing(width=286.2, height=178.9),
)
sys.modules["pyglet.libs.darwin"] = Thing(quartzkey=Thing(keymap=(keymap := {})))
type(pyglet.canvas.get_display().get_default_screen())._cg_display_id = 1
from experiment.display import macos, monitors, window
state, link = Thing(occlusion=0, refreshes=REFRESHES), Thing(frameLock=None)
class Mac(macos.MacOS):
    def adopt(self, window):
        window.winHandle._nswindow = Thing(occlusionState=lambda: state.occlusion)
        window.backend.refreshEventHandlerMacOS = link
        pump = window.winHandle.dispatch_events
        def dispatch():
            pump()
            link.frameLock = link.frameLock and not state.refreshes
        window.winHandle.dispatch_events = dispatch
        super().adopt(window)
monitors.open_desktop = window.open_desktop = Mac
find_monitor(1)
"""


@linux_only("stands in for macOS around an X11 window")
@pytest.mark.parametrize("refreshes", [False, True], ids=["before macOS 14", "since"])
def test_macos_draws_in_real_pixels_and_never_waits_for_ever(screen, ask, refreshes):
    assert ask(MACOS.replace("REFRESHES", str(refreshes))) == Monitor(1, 2560, 1600, 286.2, 178.9)
    ask(OPEN.format((1600, 1200), 1))
    assert ask("display.place") == (0, 0, 800, 600)
    assert ask("hasattr(display._window.backend, 'refreshEventHandlerMacOS')") == refreshes
    screen.click(100, 50)
    assert inputs(ask, 1) == [Click(200, 100)]
    assert ask("bytes(keymap[code] for code in (0x12, 0x17, 0x16, 0x1D))") == b"1560"

    assert not is_hidden(ask), "a new window is not yet called visible"
    for occlusion, hidden in [(8194, False), (8192, True)]:
        ask(f"state.occlusion = {occlusion}\nNone")
        assert is_hidden(ask) == hidden
    ask("state.refreshes = False\ndisplay.show(display._view)")


@posix_only("Windows needs no OpenMP from the system")
def test_a_missing_openmp_is_named_before_the_window_opens(monkeypatch):
    def refuse(path):
        raise OSError(f"dlopen({path}, 0x0006): Library not loaded: @rpath/libomp.dylib")

    monkeypatch.setattr(monitors.ctypes, "CDLL", refuse)
    with pytest.raises(GazelabError, match="libomp is missing; run 'brew install libomp'"):
        monitors.open_window(SIZE, Monitor(1, *SIZE))
    assert "experiment.display.window" not in sys.modules
