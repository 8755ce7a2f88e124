"""Exports a study: makes its pieces, on several cores if it is large, and puts them together."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import polars as pl
from tqdm import tqdm

from classify.study.tables import SUFFIXES
from experiment.export import formats
from experiment.export.bids.dataset import DESCRIPTION, subject_labels, write_root
from experiment.export.given_tables import by_participant, copy_files, other_tables
from experiment.export.output import scratch_folder
from experiment.export.parallel import in_parallel
from experiment.export.pieces import (
    FILES,
    SAMPLES_CSV,
    Piece,
    Recipe,
    participant_piece,
    session_piece,
)
from experiment.export.pseudonyms import (
    Pseudonyms,
    fingerprints_of_pages,
    fingerprints_of_sessions,
)
from experiment.export.ratings import rating_tables
from experiment.export.sources import Source
from experiment.export.table_files import with_numbers, write_csv
from experiment.export.workbook import DAMAGE_TABLE
from experiment.privacy.holdings import identify
from experiment.session.stored import name_and_number, session_folders
from tracker import GazelabError, recording

PARALLEL_FROM_SAMPLES = 600_000
"""Below this, starting the workers takes longer than they save."""
_SAMPLE_BYTES = 176
_SAMPLES_PER_FIXATION = 40
_DAMAGE_COLUMNS = {
    "participant": pl.String,
    "session": pl.Int64,
    "file": pl.String,
    "problem": pl.String,
}
_UNREAD = "cannot be read, so the whole session is left out"
FIRST_FILES = {
    "tables": [f"pages{suffix}" for suffix in SUFFIXES],
    "parquet": [f"pages{suffix}" for suffix in SUFFIXES],
    "xlsx": [formats.WORKBOOK],
    "bids": [DESCRIPTION],
}
"""By which a folder is seen to hold an export of that format already."""


class Export:
    """`method` is the detector of fixations, and `say` is told what the user should know."""

    def __init__(
        self,
        source: Source,
        kind: str,
        method: str,
        pseudonymise: bool,
        say: Callable[[str], None],
        keep: Sequence[str] = (),
    ) -> None:
        if keep and not pseudonymise:
            raise GazelabError("--keep goes with --pseudonymise; without that, all is kept.")
        self._source, self._kind, self._say = source, kind, say
        self._given: dict[str, pl.DataFrame] = {}
        self._unread: list[Path] = []
        if source.tables is None:
            fingerprints = fingerprints_of_sessions(source.sessions)
        else:
            if kind == "bids" and "samples" not in source.tables:
                raise GazelabError(f"{source.path} has no samples table, and BIDS needs one.")
            others, self._unread = other_tables(source)
            self._given = {**source.tables, **others}
            fingerprints = fingerprints_of_pages(source.tables["pages"])
        pseudonyms = Pseudonyms(fingerprints, keep) if pseudonymise else None
        self._ratings = rating_tables(source.path, pseudonyms, say)
        self._names = pseudonyms.names if pseudonyms else {who: who for who in fingerprints}
        if pseudonyms and self._given:
            self._given = {
                name: table.sort("participant", maintain_order=True)
                for name, table in pseudonyms.hide(self._given).items()
            }
        if kind != "tables":
            self._given = {name: with_numbers(table) for name, table in self._given.items()}
        self._recipe = Recipe(kind, method, pseudonyms, subject_labels(self._names.values()))

    @property
    def pseudonyms(self) -> dict[str, str] | None:
        return self._names if self._recipe.pseudonyms else None

    def write(self, folder: Path) -> pl.DataFrame:
        """Fills an empty folder, and returns the `pages` table."""
        with scratch_folder(folder) as scratch:
            with closing(self._pieces(scratch)) as pieces:
                tables = self._gather(pieces, folder)
            if "pages" not in tables:
                self._source.raise_if_damaged()
                raise GazelabError(f"{self._source.path} holds nothing to export.")
            pages = tables["pages"].collect()
            if self._kind == "bids":
                self._finish_bids(pages, tables.get(DAMAGE_TABLE), folder)
            else:
                formats.write(tables | self._ratings, self._kind, folder, self._say)
            if self._given and self._kind in ("tables", "parquet"):
                copy_files(self._source, self._unread, folder, self._recipe.pseudonyms)
            if self._recipe.pseudonyms:
                self._recipe.pseudonyms.account(folder, self._kind, self._say)
        return pages

    def _pieces(self, scratch: Path) -> Generator[Piece, None, None]:
        recipe = self._recipe
        jobs: Iterator[Callable[[], Piece]]
        if self._given:
            count, unit = len(self._names), "participant"
            samples = len(self._given.get("samples", ()))
            samples += len(self._given.get("fixations", ())) * _SAMPLES_PER_FIXATION
            jobs = (
                partial(participant_piece, study, recipe, scratch / str(number))
                for number, study in enumerate(by_participant(self._given))
            )
        else:
            sessions = sorted(self._source.sessions, key=lambda s: self._names[s.participant])
            count, unit = len(sessions), "session"
            files = [path for s in sessions for path in s.path.rglob(recording.SAMPLES)]
            samples = sum(path.stat().st_size for path in files) // _SAMPLE_BYTES
            jobs = (
                partial(session_piece, session.path, recipe, scratch / f"session-{number:03}")
                for number, session in enumerate(sessions, 1)
            )
        parallel = count > 1 and samples >= PARALLEL_FROM_SAMPLES
        pieces = in_parallel(jobs) if parallel else (job() for job in jobs)
        with closing(pieces):  # the workers must stop before their scratch folder goes
            yield from tqdm(pieces, "Exporting", count, leave=False, unit=unit, disable=None)

    def _gather(self, pieces: Iterable[Piece], out: Path) -> dict[str, pl.LazyFrame]:
        """Moves the pieces' files into `out`. Their tables stay on the disk until written."""
        parts: defaultdict[str, list[pl.LazyFrame]] = defaultdict(list)
        for piece in pieces:
            if self._recipe.pseudonyms:
                self._recipe.pseudonyms.decisions |= piece.decisions
            if piece.damage:
                self._source.damaged.append(piece.damage)
            for path in sorted(piece.folder.glob("*.arrow")):
                parts[path.stem].append(pl.scan_ipc(path, glob=False))
            _move_into(piece.folder / FILES, out)
            if (rows := piece.folder / SAMPLES_CSV).exists():
                with rows.open("rb") as part, (out / SAMPLES_CSV).open("ab") as whole:
                    if not whole.tell():
                        parts["samples"][0].clear().collect().write_csv(whole)
                    shutil.copyfileobj(part, whole, 1 << 20)
                rows.unlink()
        if unread := list(self._unread_sessions()):
            parts[DAMAGE_TABLE].append(pl.LazyFrame(unread, _DAMAGE_COLUMNS, orient="row"))
        made = {name: _stacked(some) for name, some in parts.items()}
        return {name: table.lazy() for name, table in self._given.items()} | made

    def _unread_sessions(self) -> Iterator[tuple[str | None, int | None, str | None, str]]:
        """Rows of `damage` for those that gave no piece, so that the export says who is missing."""
        source = self._source
        for path in session_folders(source.path) if source.damaged else ():
            if any(sentence.startswith(f"{path} is left out") for sentence in source.damaged):
                who, number = identify(path).participant, name_and_number(path)[1]
                if self.pseudonyms:
                    yield self.pseudonyms.get(who), number, None, _UNREAD
                else:
                    yield who, number, path.name, _UNREAD

    def _finish_bids(self, pages: pl.DataFrame, damage: pl.LazyFrame | None, out: Path) -> None:
        if not any(out.glob("sub-*")):
            self._source.raise_if_damaged()
            raise GazelabError(f"{self._source.path} has no samples, and BIDS needs them.")
        subjects = self._recipe.subjects
        damaged = {} if damage is None or damage.collect().is_empty() else {DAMAGE_TABLE: damage}
        write_root(pages, subjects, out, incomplete=bool(damaged))
        for name, table in (self._ratings | damaged).items():
            (out / "sourcedata").mkdir(exist_ok=True)
            write_csv(table, out / "sourcedata" / f"{name}.csv")
        present = pages["participant"].unique().sort()
        if missing := [who for who in present if not (out / f"sub-{subjects[who]}").exists()]:
            self._say(f"Left out {', '.join(missing)}, with no samples.")
        if "distance_mm" not in pages.columns or pages["distance_mm"].has_nulls():
            self._say("Where the screen was not measured, BIDS calls the coordinates custom.")


def _stacked(parts: list[pl.LazyFrame]) -> pl.LazyFrame:
    """The order of the columns owes nothing to that of the parts, which pseudonyms shuffle."""
    headers = {tuple(part.collect_schema()) for part in parts}
    fullest_first = sorted(headers, key=lambda header: (-len(header), header))
    names = dict.fromkeys(name for header in fullest_first for name in header)
    return pl.concat(parts, how="diagonal_relaxed").select(pl.selectors.by_name(*names))


def _move_into(source: Path, target: Path) -> None:
    """Files of one name, which are models named by their content, are the same."""
    for path in source.glob("*"):
        if path.is_dir() and (target / path.name).exists():
            _move_into(path, target / path.name)
        else:
            path.replace(target / path.name)
