"""The monitor that is logged, and the badge on it that says so."""

import os

from PIL import Image

from tracker.errors import GazelabError, reason

_BADGE_PX = (430, 24)


class Desktop:
    def __init__(self, monitor: int) -> None:
        if os.environ.get("XDG_SESSION_TYPE") == "wayland":
            raise GazelabError("Wayland hides other programs' windows and keys; log in with X11.")
        try:
            import tkinter

            import mss
        except ImportError as error:
            package = "python3-tk" if "tkinter" in str(error) else "gazelab[infolog]"
            raise GazelabError(f"The logger needs {error.name}; install {package}.") from error
        try:
            self._camera = mss.MSS()
            monitors = self._camera.monitors
            self._window = tkinter.Tk(className="gazelab")
        except (mss.ScreenShotError, tkinter.TclError) as error:
            raise GazelabError(f"There is no screen to log ({reason(error)}).") from error
        if monitor >= len(monitors):
            raise GazelabError(f"There is no screen {monitor}; correct the rig's screen_number.")
        self._area = area = monitors[monitor]
        self.size_px: tuple[int, int] = area["width"], area["height"]
        width, height = _BADGE_PX
        left = (area["width"] - width) // 2
        self._covered = left, 0, left + width, height
        self._window.overrideredirect(True)
        self._window.attributes("-topmost", True)
        self._window.geometry(f"{width}x{height}+{area['left'] + left}+{area['top']}")
        self._badge = tkinter.Label(self._window, fg="white", font=("TkDefaultFont", -12, "bold"))
        self._badge.pack(fill="both", expand=True)

    def say(self, text: str, logging: bool) -> None:
        """Call this often: it also keeps the badge drawn, and above other windows."""
        if text != self._badge["text"]:
            self._badge.configure(text=text, bg="#b3261e" if logging else "#565b66")
        self._window.lift()
        self._window.update()

    def screenshot(self) -> Image.Image:
        """Without the badge, whose words would otherwise be found on every screenshot."""
        shot = self._camera.grab(self._area)
        picture = Image.frombuffer("RGB", shot.size, shot.bgra, "raw", "BGRX")
        beside = picture.getpixel((max(self._covered[0] - 1, 0), self._covered[3] // 2))
        picture.paste(beside or 0, self._covered)
        return picture

    def close(self) -> None:
        self._window.destroy()
        self._camera.close()
