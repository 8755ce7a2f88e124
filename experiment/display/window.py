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
from experiment.screens.canvas import BACKGROUND
from experiment.screens.view import Click, Input, Key, View
from stimuli.areas import Size
from tracker.acquisition.commands import Window

_TEXTURES = 4


class PsychoPyDisplay(Display):
    """Each view is one texture that fills the framebuffer, whatever its scale.

    Views are still, so the window flips only when the view changes. In between, input is read
    every few milliseconds instead of once a frame.
    """

    visible = True

    def __init__(self, size_px: Size, monitor: Monitor) -> None:
        logging.console.setLevel(logging.ERROR)
        self._size_px = size_px
        self._window = visual.Window(
            size_px,
            pos=(0, 0),
            screen=monitor.number - 1,
            fullscr=size_px == (monitor.width_px, monitor.height_px),
            color=ImageColor.getrgb(BACKGROUND),
            colorSpace="rgb255",
            units="pix",
            winType="pyglet",
            allowGUI=False,
            checkTiming=False,
            title="gazelab",
            autoLog=False,
        )
        self._handle = self._window.winHandle
        self._handle.push_handlers(
            on_mouse_press=self._on_mouse_press,
            on_key_press=self._on_key_press,
            on_text=lambda text: True,
            on_close=lambda: self._on_key_press(pyglet.window.key.ESCAPE, 0),
            on_expose=self._on_expose,
        )
        self._inputs: list[Input] = []
        self._textures: OrderedDict[View, int] = OrderedDict()
        self._view: View | None = None
        self._exposed = False
        self.frame_s = self._measure_frame()
        self.place = Window(*self._handle.get_location(), *self._handle.get_size())

    def load(self, view: View) -> None:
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
        exact = tuple(self._window.frameBufferSize) == self._size_px
        for scaling in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, scaling, gl.GL_NEAREST if exact else gl.GL_LINEAR)
        for axis in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, axis, gl.GL_CLAMP_TO_EDGE)
        layout = (*self._size_px, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *layout, view.pixels)

    def show(self, view: View) -> None:
        self.load(view)
        if self._view is None or view.pointer != self._view.pointer:
            self._window.mouseVisible = view.pointer
        self._view, self._exposed = view, False
        self._draw(self._textures[view])
        self._window.flip(clearBuffer=False)

    def poll(self) -> list[Input]:
        self._handle.dispatch_events()
        if self._exposed and self._view:
            self.show(self._view)
        inputs, self._inputs = self._inputs, []
        return inputs

    def close(self) -> None:
        self._window.close()

    def _draw(self, texture: int) -> None:
        gl.glUseProgram(0)
        gl.glPushAttrib(gl.GL_ENABLE_BIT)
        gl.glDisable(gl.GL_BLEND)
        gl.glDisable(gl.GL_POLYGON_SMOOTH)
        gl.glEnable(gl.GL_TEXTURE_2D)
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
        for matrix in (gl.GL_PROJECTION, gl.GL_MODELVIEW):
            gl.glMatrixMode(matrix)
            gl.glLoadIdentity()
        gl.glColor4f(1, 1, 1, 1)
        gl.glBegin(gl.GL_QUADS)
        for right, down in ((0, 1), (1, 1), (1, 0), (0, 0)):
            gl.glTexCoord2f(right, down)
            gl.glVertex2f(2 * right - 1, 1 - 2 * down)
        gl.glEnd()
        gl.glPopAttrib()

    def _measure_frame(self) -> float:
        """The refresh interval, or that of 60 Hz if flips do not wait for the screen."""
        steps_s = []
        for _ in range(9):
            start_s = perf_counter()
            self._window.flip()
            steps_s.append(perf_counter() - start_s)
        step_s = median(steps_s)
        steady = sorted(steps_s)[-2] - sorted(steps_s)[1] < 0.1 * step_s
        return step_s if steady and 0.002 < step_s < 0.04 else Display.frame_s

    def _on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> bool:
        if button == pyglet.window.mouse.LEFT:
            width, height = self._handle.get_size()
            down = height - y
            self._inputs.append(
                Click(x * self._size_px[0] / width, down * self._size_px[1] / height)
            )
        return True

    def _on_key_press(self, symbol: int, modifiers: int) -> bool:
        name: str = pyglet.window.key.symbol_string(symbol)
        self._inputs.append(Key(name.lower().removeprefix("num").lstrip("_")))
        return True

    def _on_expose(self, *_: Any) -> None:
        self._exposed = True
