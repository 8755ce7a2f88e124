"""Processor time for the saliency and content similarity of a page.

    python benchmarks/saliency.py STUDY [--pages 100]

STUDY has pictures of image pages, as from `gazelab simulate best-choice --participants 4`.
"""

from argparse import ArgumentParser
from collections import defaultdict
from itertools import islice
from pathlib import Path
from time import process_time

from threadpoolctl import threadpool_limits

from classify.study.pages import entries
from experiment.export.sources import Source
from experiment.research.factors import as_shown, has_images, readable
from stimuli.saliency import image_scores
from stimuli.similarity import ContentPairs


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--pages", type=int, default=100)
    args = parser.parse_args()
    pages = (
        (entry.page, sitting.pictures.get(entry.row["page"]))
        for sitting in readable(Source(args.study, True, print))
        for entry in entries(sitting.tables)
        if has_images(entry.page)
    )
    content, spent_s = ContentPairs(), defaultdict[str, list[float]](list)
    for page, path in list(islice(pages, args.pages)):
        start_s = process_time()
        if (shown := as_shown(page, path)) is None:
            continue
        decoded_s = process_time()
        image_scores(shown.saliency_map(), shown.picture.size, shown.boxes)
        scored_s = process_time()
        content(shown.picture, shown.boxes)
        spent_s["content similarity"].append(process_time() - scored_s)
        spent_s["saliency"].append(scored_s - decoded_s)
        spent_s["decoding"].append(decoded_s - start_s)
    for step, times_s in spent_s.items():
        print(f"{step}: {1000 * sum(times_s) / len(times_s):.1f} ms a page, over {len(times_s)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
