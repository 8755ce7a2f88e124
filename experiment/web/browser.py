"""Opens a page in the user's browser."""

import threading
import webbrowser

from experiment.display import has_screen


def open_browser(address: str) -> None:
    """Without waiting for it, and only where there is a screen."""
    if has_screen():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
