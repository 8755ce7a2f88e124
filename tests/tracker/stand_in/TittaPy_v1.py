"""Keeps the real module from being loaded, since it would search the network."""

import sys

import titta_library

sys.modules[__name__] = titta_library.Library(__name__)
