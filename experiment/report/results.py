"""Writes a document with its tables beside it."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from experiment.export.output import refuse_existing
from experiment.export.table_files import write_csv
from experiment.privacy.making import Result
from experiment.report.document import Document
from experiment.report.sections import INDEX


@contextlib.contextmanager
def documenting(kind: str, study: Path, out: Path | None) -> Iterator[Result]:
    """Prints what the result has `said` once it is safe, so that a closed pipe loses no work."""
    if out:
        refuse_existing(out / INDEX)
    with Result(kind, study, out).made() as result:
        yield result
    print(f"The report is {(result.out / INDEX).resolve()}, with its tables beside it.")
    for line in result.record.said:
        print(line)


def write_results(
    result: Result, document: Document, tables: Mapping[str, pl.DataFrame], remarks: Sequence[str]
) -> None:
    for name, table in tables.items():
        write_csv(table.lazy(), result.folder / f"{name}.csv")
    document.write(result.folder / INDEX)
    result.record.said += [
        line for text in dict.fromkeys(remarks) if text for line in text.split("\n")
    ]


def simulation_warning(simulated: Sequence[bool]) -> str:
    """From each page's flag."""
    if not any(simulated):
        return ""
    return "Simulated gaze." if all(simulated) else "Partly simulated gaze."
