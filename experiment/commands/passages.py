"""`gazelab passages`: pick passages by topic from a large collection."""

from argparse import Namespace

from experiment.export.output import refuse_existing, staging
from experiment.settings.passage_files import read_passages, write_passages
from stimuli.passages import QUESTIONS_PER_PASSAGE
from stimuli.topics import candidates, pick_topics
from tracker import GazelabError

_FAULTS_SHOWN = 5


def main(args: Namespace) -> None:
    _check_options(args)
    refuse_existing(args.out)
    faults: list[GazelabError] = []
    passages = read_passages(args.source, faults.append)
    if not passages:
        raise faults[0]
    for fault in faults[:_FAULTS_SHOWN]:
        print(f"Left out: {fault}")
    if len(faults) > _FAULTS_SHOWN:
        print(f"Left out {len(faults) - _FAULTS_SHOWN} more faulty or repeated passage(s).")
    usable = candidates(passages, args.min_words, args.max_words)
    found = (
        f"{len(usable)} of the {len(passages)} passage(s) in {args.source} have a suitable "
        f"length and at least {QUESTIONS_PER_PASSAGE} questions without a blank"
    )
    if len(usable) < args.topics:
        raise GazelabError(
            f"{found}, too few for {args.topics} topic(s); add passages, "
            "lower --topics, or widen --min-words and --max-words."
        )
    topics = pick_topics(usable, args.topics, args.clusters, args.seed)
    if len(topics) < args.topics:
        raise GazelabError(
            f"The passages in {args.source} form only {len(topics)} topic(s); "
            "lower --topics or add more varied passages."
        )
    picked = [passage for topic in topics for passage in topic.passages]
    with staging(args.out.parent) as scratch:
        write_passages(picked, scratch / args.out.name)
    print(f"{found}.")
    for topic in topics:
        print(f"{len(topic.passages):>6}  {topic.name}: {', '.join(topic.words)}")
    print(f"Wrote {len(picked)} passage(s) in {len(topics)} topic(s) to {args.out.resolve()}")


def _check_options(args: Namespace) -> None:
    if args.topics < 1:
        raise GazelabError(f"--topics is {args.topics}; ask for at least 1.")
    if args.clusters is not None and args.clusters < args.topics:
        raise GazelabError(f"--clusters is {args.clusters}; give at least --topics, {args.topics}.")
    if args.max_words is not None and args.max_words < args.min_words:
        raise GazelabError(f"--max-words is {args.max_words}; give at least {args.min_words}.")
    if not 0 <= args.seed < 2**32:
        raise GazelabError(f"--seed is {args.seed}; give a number from 0 to {2**32 - 1}.")
    if args.out.suffix.lower() in (".gz", ".xls", ".xlsm", ".ods", ".numbers"):
        raise GazelabError(f"{args.out} cannot be written; end --out in .csv, .xlsx or .json.")
