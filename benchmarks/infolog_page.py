"""The processor time that the search page's server takes for each action, in a synthetic index.

    python benchmarks/infolog_page.py [SCREENSHOTS [INDEX]]   an INDEX is kept for the next run

The page's own share leaves out the engine's scoring and ranking, and its reading of the store.
"""

import json
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
from infolog import START, fill

from experiment.infolog.engine import Engine
from experiment.infolog.index.encoders import TEXT_MODEL, probed
from experiment.infolog.index.store import Store, is_index
from experiment.infolog.page.app import SearchPage
from experiment.infolog.page.removing import One, Range
from experiment.infolog.page.searching import Search
from experiment.settings.passage_files import read_passages
from experiment.web.server import Server

REPEATS = 7
engine_s = []


def timed(method):
    def call(*arguments, **options):
        start_s = time.process_time()
        result = method(*arguments, **options)
        engine_s.append(time.process_time() - start_s)
        return result

    return call


def main(count, index):
    words = " ".join(one.text for one in read_passages(None)).split()
    if not is_index(index):
        fill(Store.create(index, probed(TEXT_MODEL, None)), count, np.array(words, object))
    engine = Engine(index)
    for name in ("text_scores", "image_scores", "rank", "words"):
        setattr(engine, name, timed(getattr(engine, name)))
    page, keys = SearchPage(Server(), engine), engine.items["key"].to_list()
    words = sorted({word for word in words if word.isalpha() and len(word) > 5})

    def search(**step):
        return page.search(Search(**{"text": "the ferry", **step}))

    actions = {
        "browse": lambda n: search(text=""),
        "new text": lambda n: search(text=f"the ferry {words[n]}"),
        "time filter": lambda n: search(filter=f"after {n + 1}pm on Monday"),
        "word filter": lambda n: search(filter=f"{words[n * 50]} ;"),
        "three words": lambda n: search(filter=" ".join(words[n * 50 : n * 50 + 3]) + " ;"),
        "absent word": lambda n: search(filter=f"zebra{n} ;"),
        "answer": lambda n: search(answers=[(("word", words[n]), False)]),
        "similar": lambda n: search(text="", like=keys[n]),
        "feedback, 6 marks": lambda n: search(relevant=keys[9 + n * 6 : 15 + n * 6]),
        "open a picture": lambda n: page.moment(keys[n], "the ferry"),
        "ask to delete one": lambda n: page.plan_deletion(One(key=keys[n])),
        "ask to delete a day": lambda n: page.plan_deletion(
            Range(start=START, end=START + timedelta(1))
        ),
    }
    print(f"{len(keys):,} screenshots; median ms of CPU: whole, and the page's own")
    for name, action in actions.items():
        times_s = []
        for number in range(REPEATS):
            engine_s.clear()
            start_s = time.process_time()
            json.dumps(action(number))
            whole_s = time.process_time() - start_s
            times_s.append((whole_s, whole_s - sum(engine_s)))
        print("{:20} {:5.0f} {:5.0f}".format(name, *np.median(times_s, axis=0) * 1000))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count = int(sys.argv[1]) if sys.argv[1:] else 6400
        main(count, Path(sys.argv[2] if sys.argv[2:] else Path(scratch, "index")))
