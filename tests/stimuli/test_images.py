from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from stimuli.drawings import Drawings
from stimuli.images import ImageFolder


def tile_of(image, name, fit="stretch", **saving):
    Path("set/kind").mkdir(parents=True)
    image.save(f"set/kind/{name}", **saving)
    return ImageFolder(Path("set"), fit).tile(f"kind/{name}", 40)


def test_exif_rotation_is_applied():
    image = Image.new("RGB", (80, 40), "blue")
    image.paste("red", (0, 0, 40, 40))
    exif = Image.Exif()
    exif[0x0112] = 6  # turned a quarter clockwise, the left half is on top
    tile = tile_of(image, "photo.JPG", exif=exif)
    assert tile.getpixel((35, 5))[0] > 200 and tile.getpixel((5, 35))[2] > 200


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_becomes_white(mode):
    saving = {"transparency": 0} if mode == "P" else {}
    assert tile_of(Image.new(mode, (9, 9)), "a.png", **saving).getpixel((20, 20)) == (255,) * 3


def test_sixteen_bit_grey_keeps_its_level():
    image = Image.fromarray(np.full((9, 9), 32896, np.uint16))
    assert tile_of(image, "a.png").getpixel((20, 20)) == (128,) * 3


@pytest.mark.parametrize(("fit", "corner"), [("stretch", 0), ("crop", 0), ("pad", 255)])
def test_any_shape_becomes_a_square(fit, corner):
    tile = tile_of(Image.new("L", (300, 100)), "a.png", fit)
    assert tile.size == (40, 40) and tile.getpixel((0, 0))[0] == corner


def test_the_files_that_desktops_leave_behind_are_no_images():
    tile_of(Image.new("L", (9, 9)), "a.png")
    for name in ("._a.png", ".DS_Store", "Thumbs.db", "notes.txt"):
        Path("set/kind", name).write_text("x")
    assert [item.name for item in ImageFolder(Path("set")).items] == ["kind/a.png"]


def test_real_photographs(shared):
    photos = ImageFolder(shared / "stimuli" / "caltech101")
    assert (len(photos.concepts), len(photos.items)) == (7, 175)
    assert {photos.tile(item.name, 64).mode for item in photos.items} == {"RGB"}


def test_every_built_in_drawing_differs_from_the_others():
    drawings = Drawings()
    tiles = {drawings.tile(item.name, 48).tobytes() for item in drawings.items}
    assert len(tiles) == len(drawings.items) > 150
