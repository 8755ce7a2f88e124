"""Brings an index up to date with a folder."""

import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from experiment.infolog.index.content import CONTENT, Describer, digest_of, thumbnail_of
from experiment.infolog.index.deleting import LEFT_OUT, mark_of
from experiment.infolog.index.encoders import Encoders
from experiment.infolog.index.facets import time_taken
from experiment.infolog.index.groups import Groups
from experiment.infolog.index.metadata import Metadata
from experiment.infolog.index.ocr import LONGEST_SIDE_PX
from experiment.infolog.index.sources import Source, find_sources
from experiment.infolog.index.store import Row, Store, key_of
from stimuli import StimulusError
from stimuli.images import opaque, open_image
from tracker import GazelabError

FOLDERS = "folders"
"""The list of all that were added, each with its metadata table."""
_SAVE_EVERY_S = 10


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    without_text: int = 0


def add(store: Store, folder: Path, table: Path | None = None, restore: bool = False) -> Tally:
    folder = folder.resolve()
    with store.writing():
        sources = _sources(store, folder, table)
        adder = _Adder(store, restore)
        fresh = [source for source in sources if not adder.has(source)]
        adder.tally.counts["unchanged"] = len(sources) - len(fresh)
        try:
            for source in tqdm(
                fresh, "Indexing", unit="picture", delay=1, disable=None, leave=False
            ):
                adder.take(source)
        finally:
            adder.save()
        adder.drop_vanished(folder)
    return adder.tally


def _sources(store: Store, folder: Path, table: Path | None) -> list[Source]:
    folders = store.recall(FOLDERS)
    around = (folders.get(str(one)) for one in (folder, *folder.parents))
    named = str(table.resolve()) if table else next(filter(None, around), "")
    folders[str(folder)] = named
    sources = {
        one.path: one for one in find_sources(folder, Metadata(Path(named)) if named else None)
    }
    if table and not any(source.details for source in sources.values()):
        raise GazelabError(
            f"No row of {table} names a picture in {folder}; check its image column."
        )
    for inner, own in sorted(folders.items()):
        if own and not table and folder in Path(inner).parents and Path(inner).is_dir():
            sources |= {one.path: one for one in find_sources(Path(inner), Metadata(Path(own)))}
    store.note(FOLDERS, folders)
    return list(sources.values())


class _Adder:
    def __init__(self, store: Store, restore: bool) -> None:
        self.tally = Tally()
        self._store, self._restore = store, restore
        rows = store.read(["key", "path", "stamp", "digest"]).to_pylist()
        self._before = {row["key"]: row for row in rows}
        self._keys_by_digest = {row["digest"]: row["key"] for row in rows}
        self._left_out = store.recall(LEFT_OUT)
        self._describer = Describer(Encoders(store.models))
        self._groups: Groups | None = None
        self._unsaved: list[Row] = []
        self._saved_s = time.perf_counter()
        self._seen: set[str] = set()
        self._unwanted: set[str] = set()

    def has(self, source: Source) -> bool:
        before = self._before.get(key_of(source.path))
        if before is None or before["stamp"] != source.stamp:
            return False
        self._seen.add(before["digest"])
        return True

    def take(self, source: Source) -> None:
        before = self._before.get(key := key_of(source.path))
        try:
            str(source.path).encode()
            original = open_image(source.path, LONGEST_SIDE_PX)
            picture = opaque(original)
        except UnicodeError:
            return self._skip(f"The name {source.path!a} is not valid text; rename the file.")
        except StimulusError as error:
            return self._skip(str(error))
        except ValueError:
            return self._skip(f"{source.path} has unusual colours; save it again as RGB.")
        digest = digest_of(picture)
        if (mark := mark_of(source.path, digest, source.log is not None)) in self._left_out:
            if not self._restore:
                self.tally.counts["left out"] += 1
                self._unwanted.add(key)
                return None
            del self._left_out[mark]
            self._store.note(LEFT_OUT, self._left_out)
        if before and before["digest"] != digest:  # the old pixels may have been blacked out
            self._store.promise_purge([])
            if self._keys_by_digest.get(before["digest"]) == key:
                del self._keys_by_digest[before["digest"]]
        known = self._known(digest)
        content = known or self._describer.content(picture, digest)
        try:
            row = source.row(content, time_taken(source.path, original))
        except GazelabError as error:
            return self._skip(str(error))
        if not known:
            self._store.put_thumbnail(digest, thumbnail_of(picture))
        self._groups = self._groups or Groups(self._store.read(["group", "signature"]))
        self._unsaved.append(row | self._groups.join(content))
        self._seen.add(digest)
        self.tally.counts["updated" if before else "added"] += 1
        self.tally.without_text += not content["text"]
        if time.perf_counter() - self._saved_s > _SAVE_EVERY_S:
            self.save()
        return None

    def save(self) -> None:
        self._store.put(self._unsaved)
        self._keys_by_digest |= {row["digest"]: row["key"] for row in self._unsaved}
        self._unsaved, self._saved_s = [], time.perf_counter()

    def drop_vanished(self, folder: Path) -> None:
        """Of other folders, whose drive may just be unplugged, only what has moved here."""
        within = str(folder / "_")[:-1]
        gone = [
            key
            for key, row in self._before.items()
            if (row["path"].startswith(within) or row["digest"] in self._seen)
            and not Path(row["path"]).exists()
        ]
        self.tally.counts["removed"] = len(gone)
        unwanted = self._unwanted & self._before.keys()
        if gone or unwanted:
            self._store.purge([*gone, *unwanted])

    def _known(self, digest: str) -> Row | None:
        if row := next((row for row in self._unsaved if row["digest"] == digest), None):
            return {column: row[column] for column in CONTENT}
        key = self._keys_by_digest.get(digest)
        return self._store.row(key, CONTENT) if key else None

    def _skip(self, why: str) -> None:
        tqdm.write(f"Skipped: {why}", sys.stderr)
        self.tally.counts["skipped"] += 1
