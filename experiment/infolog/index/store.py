"""An index is a private folder: a header, thumbnails, and a LanceDB table with a row per picture.

A picture's row holds all that is known of it, so an interrupted write leaves none half done.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self
from warnings import catch_warnings

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock, Timeout

from experiment.infolog.index.encoders import Models
from experiment.infolog.private import private_folder, write_private
from tracker import GazelabError
from tracker.recording.reader import read_versioned

FORMAT = 1
HEADER = "index.json"
Row = dict[str, Any]
_TABLE = "pictures"
_MOST_VERSIONS, _MOST_VERSIONS_MEANWHILE = 20, 200
_FLOATS, _INTS = pa.list_(pa.float32()), pa.list_(pa.uint32())
# LanceDB would give one fixed length to a column with "vector" or "embedding" in its name.
_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("key", "path", "name", "stamp", "digest"), pa.string()),
        **dict.fromkeys(("text", "place", "activity", "level", "condition"), pa.string()),
        **dict.fromkeys(("in_log", "has_gaze", "simulated"), pa.bool_()),
        **dict.fromkeys(("width_px", "height_px", "group"), pa.int64()),
        **dict.fromkeys(("comprehension", "read_ms"), pa.float64()),
        "concepts": pa.list_(pa.string()),
        **dict.fromkeys(("boxes", "looked_ms", "fixations", "image"), _FLOATS),
        **dict.fromkeys(("chunk_meanings", "chunk_attention"), _FLOATS),
        **dict.fromkeys(("chunk_starts", "terms", "signature"), _INTS),
        **dict.fromkeys(("term_counts", "term_attention"), pa.list_(pa.uint8())),
        "taken": pa.timestamp("ms"),
    }
)


def fingerprint(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def key_of(path: Path) -> str:
    return fingerprint(os.fsencode(os.path.normcase(path)))


def is_index(folder: Path) -> bool:
    return (folder / HEADER).is_file()


class Store:
    def __init__(self, folder: Path) -> None:
        if not is_index(folder):
            raise GazelabError(f"{folder} is not an index; make one with gazelab infolog add.")
        self.folder = folder = folder.resolve()
        header = read_versioned(folder / HEADER, FORMAT)
        try:
            self.models, self.uri = Models(**header["models"]), header["store"]
        except (KeyError, TypeError) as error:
            raise GazelabError(f"{folder / HEADER} is damaged.") from error
        self._thumbnails = folder / ".thumbnails"  # hidden, so that they are never added
        self._unswept = folder / "unswept"
        self._unfinished = folder / "unfinished"
        self._thumbnails.mkdir(0o700, exist_ok=True)
        os.environ.setdefault("LANCE_LOG", "error")
        import lancedb

        with self._errors():
            place = self.uri or folder / "store"
            database = lancedb.connect(place, read_consistency_interval=timedelta(0))
            self._table = database.create_table(_TABLE, schema=_SCHEMA, exist_ok=True)

    @classmethod
    def create(cls, folder: Path, models: Models, uri: str | None = None) -> Self:
        (folder / f"{HEADER}.part").unlink(missing_ok=True)
        private_folder(folder, HEADER)
        header = {"format": FORMAT, "models": models._asdict(), "store": uri}
        write_private(folder / HEADER, json.dumps(header, indent=1).encode())
        return cls(folder)

    @property
    def version(self) -> int:
        with self._errors():
            return int(self._table.version)

    def read(self, columns: Sequence[str]) -> pa.Table:
        with self._errors():
            return self._table.search().select(list(columns)).limit(None).to_arrow()

    def row(self, key: str, columns: Sequence[str]) -> Row:
        with self._errors():  # a key is a hash, so no text of a user's becomes SQL
            rows = self._table.search().where(f"key = '{key}'").select(list(columns)).to_list()
        if not rows:
            raise GazelabError(f"That picture is no longer in {self.folder}; search again.")
        return dict(rows[0])

    def thumbnail(self, digest: str) -> bytes:
        try:
            return (self._thumbnails / digest).read_bytes()
        except FileNotFoundError as error:
            raise GazelabError(f"That picture is no longer in {self.folder}.") from error

    def put_thumbnail(self, digest: str, jpeg: bytes) -> None:
        write_private(self._thumbnails / digest, jpeg)

    def recall(self, name: str) -> dict[str, str]:
        """One of the index's small lists."""
        path = self.folder / f"{name}.json"
        return dict(read_versioned(path, FORMAT)[name]) if path.exists() else {}

    def note(self, name: str, entries: dict[str, str]) -> None:
        content = json.dumps({"format": FORMAT, name: entries}, indent=1)
        write_private(self.folder / f"{name}.json", content.encode())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One writer at a time. It first clears up after one that was cut off."""
        try:
            lock = FileLock(self.folder / "lock", timeout=3, mode=0o600).acquire()
        except Timeout as error:
            raise GazelabError(
                f"Another command is changing {self.folder}; try again when it has ended."
            ) from error
        with lock:
            if self._unswept.exists():
                self.purge(self._unswept.read_text("ascii").split())
            elif self._unfinished.exists():
                self.purge([])
            self._unfinished.touch(0o600)
            yield
            if self._unswept.exists():
                self.purge([])
            with self._errors():
                if len(self._table.list_versions()) > _MOST_VERSIONS:
                    self._drop_old_versions()
            self._unfinished.unlink()

    def put(self, rows: Sequence[Row]) -> None:
        """Adds them all or none, each in place of any row with its key."""
        if rows:
            with self._errors():
                merge = self._table.merge_insert("key").when_matched_update_all()
                merge.when_not_matched_insert_all().execute(pa.Table.from_pylist(rows, _SCHEMA))
                if self.version % _MOST_VERSIONS_MEANWHILE == 0:
                    self._drop_old_versions()

    def promise_purge(self, keys: Collection[str]) -> None:
        """Even of no key, for what was overwritten. It is kept if this writer is killed."""
        write_private(self._unswept, "\n".join(keys).encode())

    def purge(self, keys: Collection[str]) -> None:
        """Writes the table anew without them, since LanceDB's own delete only hides a row."""
        self.promise_purge(keys)
        unwanted = pa.array(list(keys), pa.string())
        with self._errors():
            batches = self._table.search().limit(None).to_batches(1024)
            kept = (rows.filter(pc.invert(pc.is_in(rows["key"], unwanted))) for rows in batches)
            self._table.add(pa.RecordBatchReader.from_batches(_SCHEMA, kept), mode="overwrite")
            self._drop_old_versions()
        digests = set(self.read(["digest"])["digest"].to_pylist())
        for path in self._thumbnails.iterdir():
            if path.name not in digests:
                path.unlink()
        self._unswept.unlink()

    def _drop_old_versions(self) -> None:
        with catch_warnings(action="ignore"):  # of other writers, which the lock keeps out
            self._table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, ValueError) as error:
            why = " ".join(str(error).split())[:160]
            raise GazelabError(f"The store of {self.folder} cannot be used ({why}).") from error
