"""`gazelab export`: a study as tables, a workbook or a BIDS dataset."""

from argparse import Namespace

from experiment.export.sources import Source
from experiment.export.study import Export


def main(args: Namespace) -> None:
    source = Source(args.study, args.include_simulated, print)
    export = Export(source, args.format, args.method, args.pseudonymise, print, args.keep)
    pages = export.write(args.out)
    simulated = "simulated" in pages.columns and pages["simulated"].sum()
    note = f", {simulated} of them simulated," if simulated else ""
    print(f"Exported {len(pages)} page(s){note} to {args.out.resolve()}")
    source.raise_if_damaged()
