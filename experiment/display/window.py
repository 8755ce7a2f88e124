"""The participant's PsychoPy window."""

from collections import OrderedDict
from statistics import median
from time import perf_counter
from typing import Any

import pyglet
from PIL import ImageColor
from psychopy import logging, visual
from pyglet import gl

from experiment.display import Display, Monitor
from experiment.display.desktop import open_desktop
from experiment.screens.canvas import BACKGROUND
from experiment.screens.view import Click, Input, Key, View, as_pixels
from stimuli.areas import Size
from tracker.acquisition.commands import WholeScreen, Window

_TEXTURES = 4
_LOOK_EVERY_S = 0.05
_NOT_SYNCED = (
    "flips do not wait for the screen, so onsets can be a frame off; turn on vertical sync in the "
    "graphics driver"
)
_COMPOSED = (
    "a window that does not fill the screen can appear a frame or two after its logged onset; "
    "leave out --screen"
)
# X11 names the number pad's keys like this, whatever the state of Num Lock.
_PAD_NAMES = ("INSERT", "END", "DOWN", "NEXT", "LEFT", "BEGIN", "RIGHT", "HOME", "UP", "PRIOR")
_NUMBER_PAD = {f"NUM_{name}": str(digit) for digit, name in enumerate(_PAD_NAMES)}
_NUMBER_PAD |= {"NUM_PAGE_DOWN": "3", "NUM_PAGE_UP": "9"}


class PsychoPyDisplay(Display):
    """Each view is one texture that fills the framebuffer, whatever its scale.

    Views are still, so the window flips only when the view changes. In between, input is read
    every few milliseconds instead of once a frame.
    """

    visible = True

    def __init__(self, size_px: Size, monitor: Monitor, keep_pointer: bool = False) -> None:
        logging.console.setLevel(logging.ERROR)
        self._size_px, self._keep_pointer = size_px, keep_pointer
        self._desktop = open_desktop()
        screen = pyglet.canvas.get_display().get_screens()[monitor.number - 1]
        scale = self._desktop.pixels_per_unit(screen)
        whole = size_px == (monitor.width_px, monitor.height_px)
        self._window = visual.Window(
            [round(length / scale) for length in size_px],
            pos=(0, 0),
            screen=monitor.number - 1,
            fullscr=whole,
            color=ImageColor.getrgb(BACKGROUND),
            colorSpace="rgb255",
            units="pix",
            winType="pyglet",
            allowGUI=False,
            checkTiming=False,
            title="gazelab",
            autoLog=False,
        )
        self._held: set[str] = set()
        self._handle = self._window.winHandle
        self._handle.push_handlers(
            on_mouse_press=self._on_mouse_press,
            on_key_press=self._on_key_press,
            on_key_release=lambda symbol, _: self._held.discard(_key_name(symbol)),
            on_deactivate=self._held.clear,
            on_text=lambda text: True,
            on_close=lambda: self._on_key_press(pyglet.window.key.ESCAPE, 0),
            on_expose=self._on_expose,
        )
        self._source = gl.GLuint()
        gl.glGenFramebuffers(1, self._source)
        self._inputs: list[Input] = []
        self._textures: OrderedDict[View, int] = OrderedDict()
        self._view: View | None = None
        self._exposed = False
        self._look_due_s = 0.0
        self._desktop.adopt(self._window)
        self.frame_s = self._measure_frame()
        self.timing_problem = _COMPOSED if not whole else None if self.synced else _NOT_SYNCED
        self.whole_screen = WholeScreen(screen.x, screen.y, screen.width, screen.height)
        corner = (screen.x, screen.y) if whole else self._handle.get_location()
        self.place = Window(*map(int, (*corner, *self._handle.get_size())))

    def load(self, view: View) -> None:
        view = view.amends.first if view.amends else view
        if view in self._textures:
            self._textures.move_to_end(view)
            return
        if len(self._textures) < _TEXTURES:
            name = gl.GLuint()
            gl.glGenTextures(1, name)
            self._textures[view] = name.value
        else:
            self._textures[view] = self._textures.popitem(last=False)[1]
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._textures[view])
        layout = (*self._size_px, 0, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, *layout, view.pixels)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)

    def show(self, view: View) -> None:
        self.load(view)
        if self._view is None or view.pointer != self._view.pointer:
            self._window.mouseVisible = view.pointer or self._keep_pointer
        self._view, self._exposed = view, False
        texture = self._textures[view.amends.first if view.amends else view]
        for box, patch in view.amends.patches if view.amends else ():
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
            layout = (*box, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE)
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, *layout, as_pixels(patch))
            gl.glBindTexture(gl.GL_TEXTURE_2D, 0)
        self._draw(texture)
        self._flip(clear=False)

    def poll(self) -> list[Input]:
        self._handle.dispatch_events()
        if (now_s := perf_counter()) >= self._look_due_s:
            self._look_due_s, self.hidden = now_s + _LOOK_EVERY_S, self._desktop.is_hidden()
        if self._exposed and self._view:
            self.show(self._view)
        inputs, self._inputs = self._inputs, []
        return inputs

    def is_held(self, key: str) -> bool:
        return key in self._held

    def close(self) -> None:
        self._desktop.close()
        self._window.close()

    def _flip(self, clear: bool) -> None:
        self._window.flip(clearBuffer=clear)
        self._desktop.after_flip()

    def _draw(self, texture: int) -> None:
        """A copy, not a drawing: the pixels are already in the framebuffer's own order."""
        width, height = map(int, self._handle.get_framebuffer_size())
        scaling = gl.GL_NEAREST if (width, height) == self._size_px else gl.GL_LINEAR
        source = gl.GL_READ_FRAMEBUFFER
        gl.glDisable(gl.GL_SCISSOR_TEST)
        gl.glBindFramebuffer(source, self._source)
        gl.glFramebufferTexture2D(source, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, texture, 0)
        upright = (0, height, width, 0)
        gl.glBlitFramebuffer(0, 0, *self._size_px, *upright, gl.GL_COLOR_BUFFER_BIT, scaling)
        gl.glBindFramebuffer(source, 0)

    def _measure_frame(self) -> float:
        """The refresh interval, or that of 60 Hz if flips do not wait for the screen."""
        steps_s = []
        for _ in range(9):
            start_s = perf_counter()
            self._flip(clear=True)
            steps_s.append(perf_counter() - start_s)
        step_s = median(steps_s)
        steady = sorted(steps_s)[-2] - sorted(steps_s)[1] < 0.1 * step_s
        self.synced = steady and 0.0025 < step_s < 0.04
        return step_s if self.synced else Display.frame_s

    def _on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> bool:
        if button == pyglet.window.mouse.LEFT:
            width, height = map(int, self._handle.get_size())
            down = height - y
            self._inputs.append(
                Click(x * self._size_px[0] / width, down * self._size_px[1] / height)
            )
        return True

    def _on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._inputs.append(Key(_key_name(symbol)))
        self._held.add(_key_name(symbol))
        return True

    def _on_expose(self, *_: Any) -> None:
        self._exposed = True


def _key_name(symbol: int) -> str:
    name: str = pyglet.window.key.symbol_string(symbol)
    return _NUMBER_PAD.get(name) or name.lower().removeprefix("num").lstrip("_")
