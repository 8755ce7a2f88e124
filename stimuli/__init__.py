"""What is on screen: images, grids and text, each with its areas of interest."""


class StimulusError(Exception):
    """A stimulus cannot be shown. The message is one sentence with the cause and the fix."""
