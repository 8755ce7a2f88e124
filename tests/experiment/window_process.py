"""A `Child` that evaluates what it is sent, with the display's names at hand."""

from queue import SimpleQueue

from PIL import Image

from experiment.display.monitors import find_monitor, open_window
from experiment.screens.view import View
from tracker.process import link_to_parent

if __name__ == "__main__":
    inbox = SimpleQueue()
    parent = link_to_parent(inbox.put)
    names = {"find_monitor": find_monitor, "open_window": open_window, "View": View, "Image": Image}
    while (code := inbox.get()) is not None:
        *statements, last = code.strip().split("\n")
        exec("\n".join(statements), names)
        parent.send([eval(last, names)])
