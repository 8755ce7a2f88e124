"""`gazelab report`: an HTML file for each session, and one for the study."""

from argparse import Namespace

from experiment.export.sources import Source
from experiment.report.methods import counted
from experiment.report.results import results_folder
from experiment.report.sections import INDEX
from experiment.report.writing import write_report


def main(args: Namespace) -> None:
    left_out: list[str] = []
    source = Source(args.study, args.include_simulated, left_out.append)
    for remark in left_out:
        print(remark)
    with results_folder(source, args.out, "report") as out:
        reported = write_report(source, out, left_out)
    simulated = sum(one.simulated for one in reported)
    note = f", {simulated} of them simulated," if simulated else ""
    print(f"Reported {counted(len(reported), 'session')}{note} in {(out / INDEX).resolve()}")
    source.raise_if_damaged()
