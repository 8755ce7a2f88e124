"""`gazelab export`: a study as tables."""

from argparse import Namespace

from experiment.export.csv_tables import export_tables
from experiment.export.sources import Source


def main(args: Namespace, method: str = "auto") -> None:
    source = Source(args.study, args.include_simulated, print)
    pages = export_tables(source, args.out, method)
    simulated = "simulated" in pages.columns and pages["simulated"].sum()
    note = f", {simulated} of them simulated," if simulated else ""
    print(f"Exported {len(pages)} page(s){note} to {args.out.resolve()}")
    source.raise_if_damaged()
