"""`gazelab export`: a study as tables, a workbook or a BIDS dataset."""

from argparse import Namespace

from classify.quality import left_out
from experiment.export.output import refuse_existing
from experiment.export.study import FIRST_FILES, Export
from experiment.privacy.making import Result

_KEPT = "they are in the export, but count in no annotation."


def main(args: Namespace) -> None:
    refuse_existing(*(args.out / name for name in FIRST_FILES[args.format]))
    with Result(args.format, args.study, args.out).made() as result:
        source = result.read(args.include_simulated)
        export = Export(source, args.format, args.method, args.pseudonymise, result.say, args.keep)
        if export.pseudonyms:
            result.rename(export.pseudonyms)
        pages = export.write(result.folder)
        if unusable := left_out(pages.iter_rows(named=True)):
            result.say(f"{unusable[:-1].replace('Left out', 'Marked', 1)}; {_KEPT}")
    simulated = "simulated" in pages.columns and pages["simulated"].sum()
    note = f", {simulated} of them simulated," if simulated else ""
    print(f"Exported {len(pages)} page(s){note} to {args.out.resolve()}")
    source.raise_if_damaged()
