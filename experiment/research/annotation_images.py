"""Finds the collection to annotate, and the study's images within it."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from tqdm import tqdm

from experiment.export.sources import Source
from stimuli import StimulusError
from stimuli.drawings import Drawings
from stimuli.images import Collection, Item, find_images, open_image
from tracker import GazelabError

Describe = Callable[[Sequence[Image]], NDArray[np.float32]]


class AnyFolder(Collection):
    """Every image at or below a folder, however they are sorted."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise GazelabError(f"The image folder {folder} does not exist; name it with --images.")
        self.folder = folder
        super().__init__(str(folder), (Item(item.name, None) for item in find_images(folder)))
        if not self.items:
            raise GazelabError(f"{folder} holds no images; name the collection with --images.")

    def open(self, name: str, side_px: int) -> Image:
        return open_image(self.folder / name, side_px)


def find_collection(
    source: Source, given: Path | None, shown: set[str]
) -> tuple[Collection | None, dict[str, str]]:
    """The collection, if there is one, and its name for each shown image that it holds."""
    used = {
        session.protocol["images"]["folder"]
        for session in source.sessions
        if session.protocol and "target" in session.header["labels"]
    }
    folders = sorted(Path(folder) for folder in used if folder)
    collection: Collection
    if given:
        collection = AnyFolder(given)
    elif len(used) > 1:
        raise GazelabError(
            f"The sessions in {source.path} show different image folders; annotate them apart, "
            "or name the one collection with --images."
        )
    elif folders:
        collection = AnyFolder(folders[0])
    else:
        collection = Drawings()
        if not shown <= {item.name for item in collection.items}:
            return None, {}
    names = _by_name(shown, [item.name for item in collection.items])
    if isinstance(collection, AnyFolder) and given:
        names = _by_content(names, shown, folders, collection)
    if not names:
        raise GazelabError(
            f"{collection.title} holds none of the study's images, such as {min(shown)}; "
            "name their folder with --images."
        )
    return collection, names


def _by_name(shown: set[str], names: Sequence[str]) -> dict[str, str]:
    """By the whole path or, failing that, by a file name that neither side has twice."""

    def by_file_name(paths: Iterable[str]) -> dict[str, str]:
        files = {path: PurePosixPath(path.replace("\\", "/")).name.casefold() for path in paths}
        counts = Counter(files.values())
        return {file: path for path, file in files.items() if counts[file] == 1}

    present, files = set(names), by_file_name(names)
    moved = {path: files[file] for file, path in by_file_name(shown).items() if file in files}
    forward = {path: path.replace("\\", "/") for path in shown}
    return moved | {path: name for path, name in forward.items() if name in present}


def _by_content(
    names: dict[str, str], shown: set[str], originals: Sequence[Path], collection: AnyFolder
) -> dict[str, str]:
    """Where the file that was shown still exists, a copy of it counts for more than its name."""

    def digest(path: Path) -> bytes:
        return hashlib.sha256(path.read_bytes()).digest()

    kept = {name: path for at in originals for name in shown if (path := at / name).is_file()}
    sizes = {path.stat().st_size for path in kept.values()}
    paths = {item.name: collection.folder / item.name for item in collection.items}
    digests = {name: digest(path) for name, path in paths.items() if path.stat().st_size in sizes}
    copies = {content: name for name, content in digests.items()}
    found = {}
    for name, path in kept.items():
        if (content := digest(path)) in copies:
            namesake = names.get(name, "")
            found[name] = namesake if digests.get(namesake) == content else copies[content]
    # A namesake with other bytes is the image saved again only if the copies are not there.
    doubtful = kept.keys() if found else set()
    return {old: new for old, new in names.items() if old not in doubtful} | found


def describe_collection(
    collection: Collection, describe: Describe, side_px: int, say: Callable[[str], None]
) -> tuple[list[str], NDArray[np.float32]]:
    """The images that can be read, and a row for each. One picture is in memory at a time."""
    rows, problems = {}, []
    for item in tqdm(
        collection.items, desc="Describing", unit="image", delay=1, disable=None, leave=False
    ):
        try:
            picture = collection.open(item.name, side_px)
        except StimulusError as error:
            problems.append(str(error))
        else:
            rows[item.name] = describe([picture])
    if not rows:
        raise GazelabError(problems[0])
    if problems:
        say(f"{len(problems)} image(s) are annotated without their content. {problems[0]}")
    return list(rows), np.concatenate(list(rows.values()))
