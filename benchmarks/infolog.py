"""How well and how fast the infolog finds a screenshot.

    python benchmarks/infolog.py find [PASSAGES ...]   a question with its answer finds its passage
    python benchmarks/infolog.py gaze                  the copy that was read comes first
    python benchmarks/infolog.py speed [SCREENSHOTS]   a query's time, in a synthetic index

`find` adds the built-in passages to those named. The gaze is simulated.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import numpy as np
import psutil
from PIL import Image, ImageDraw

from experiment.infolog.engine import Engine
from experiment.infolog.index.adding import add
from experiment.infolog.index.content import chunks_of, content_row
from experiment.infolog.index.encoders import TEXT_MODEL, Encoders, probed
from experiment.infolog.index.groups import Groups
from experiment.infolog.index.ocr import Line
from experiment.infolog.index.sources import Source
from experiment.infolog.index.store import Store
from experiment.infolog.log import Log
from experiment.settings.passage_files import read_passages
from stimuli.fonts import default_font, load_font, wrap
from tracker import Screen
from tracker.acquisition.commands import Look
from tracker.eye import Eye, Traits

SCREEN = Screen(1920, 1080, 531, 299, 650)
START = datetime(2026, 3, 2, 9)
MENU = "File  Edit  View  History  Bookmarks  Tools  Help"
SIDEBAR = "Most read today: new rules for parking, ten quick soups, and the weekend's weather. " * 2
TEXTS, COPIES = 16, 4
WORDS_A_SCREENSHOT = 300


def screenshot(text, random):
    """A page in a browser, and where the words of its text and of its sidebar are."""
    picture = Image.new("RGB", (SCREEN.width_px, SCREEN.height_px), "white")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, SCREEN.width_px, 36), "#dde")
    clock = f"{random.randrange(24)}:{random.randrange(60):02}"
    draw.text((12, 10), f"{MENU}  {clock}", "black", load_font(default_font(), 13))
    places = []
    for words, left_px, width_px in ((text, 440, 1000), (SIDEBAR, 30, 260)):
        font, top_px = load_font(default_font(), random.randint(13, 20)), random.randint(70, 200)
        places.append([])
        for number, line in enumerate(wrap(words, font, width_px)):
            x_px, y_px = left_px, top_px + number * font.size * 1.5
            draw.text((x_px, y_px), line, "#222", font)
            for word in line.split():
                places[-1].append((x_px + font.getlength(word) / 2, y_px + font.size / 2))
                x_px += font.getlength(f"{word} ")
    return picture, *places


def queries(passage):
    return [f"{one.text} {one.options[one.answer]}" for one in passage.questions]


def indexed(folder, pictures):
    store = Store.create(folder / "index", probed(TEXT_MODEL, None))
    start_s = time.process_time()
    added = add(store, pictures).counts["added"]
    print(f"{added} screenshots, {(time.process_time() - start_s) / added:.1f} s of CPU each")
    return Engine(store.folder)


def first(engine, query, use_gaze=True):
    hits = engine.rank(engine.text_scores(query, use_gaze), None, 20, use_gaze=use_gaze)
    return engine.items["name"][hits[0].id]


def report(what, right):
    print(f"{what}: {np.mean(right):.1%} of {len(right)}")


def find(folder, *paths):
    sets = {str(path or "built-in"): read_passages(path) for path in [None, *map(Path, paths)]}
    passages = [(name, passage) for name, some in sets.items() for passage in some]
    (folder / "pictures").mkdir()
    for number, (_, passage) in enumerate(passages):
        screenshot(passage.text, Random(number))[0].save(folder / f"pictures/{number}.png")
    engine = indexed(folder, folder / "pictures")
    found, right = [], {name: [] for name in sets}
    read = dict(engine.items.select("name", "text").rows())
    for number, (name, passage) in enumerate(passages):
        words = Counter(passage.text.split())
        found.append((words & Counter(read[str(number)].split())).total() / words.total())
        right[name] += [first(engine, query) == str(number) for query in queries(passage)]
    print(f"Words read exactly: {np.mean(found):.1%}, at worst {min(found):.1%}")
    for name, some in right.items():
        report(f"Found first, {name}", some)


def samples(places, random):
    """Of a simulated eye that looks at seven words in ten."""
    looks = [Look(*place, random.uniform(0.17, 0.3)) for place in places if random.random() < 0.7]
    eye = Eye(SCREEN, Traits.draw(random), random, 0)
    eye.follow(looks, 0)
    readings, end_s = [], sum(look.duration_s for look in looks)
    while eye.next_s < end_s:
        readings.append(eye.step())
    return np.array([(one.device_s * 1000, *SCREEN.to_px((one.x, one.y))) for one in readings])


def gaze(folder):
    """On the other copies, the eye dwells on the sidebar and glances at the text."""
    log, random, wanted = Log.create(folder / "log"), Random(0), []
    for number, passage in enumerate(read_passages(None)[:TEXTS]):
        for copy in range(COPIES):
            picture, text, sidebar = screenshot(passage.text, random)
            taken = START + timedelta(days=copy, minutes=5 * number)
            name = log.add(taken, picture, SCREEN, simulated=True).name
            if copy == number % COPIES:
                wanted += [(query, name) for query in queries(passage)]
            else:
                text = sidebar * random.randint(1, 12) + random.sample(text, 15)
            log.add_gaze(name, samples(text, random))
    engine = indexed(folder, log.folder)
    print(f"{TEXTS} texts were folded into {engine.items['group'].n_unique()} groups")
    for use_gaze in (True, False):
        right = [first(engine, query, use_gaze) == name for query, name in wanted]
        report(f"The read one first, {'with simulated' if use_gaze else 'without'} gaze", right)


def fill(store, count, words):
    """With made-up OCR results and vectors, through the code that writes real ones."""
    random, groups = np.random.default_rng(0), Groups(store.read(["group", "signature"]))
    encoders = Encoders(store.models)
    size, image = len(encoders.sentences(["a"])[0]), encoders.image(Image.new("RGB", (9, 9)))
    boxes, rows = np.ones((WORDS_A_SCREENSHOT, 4)), []
    with store.writing():
        for number in range(count):
            lines = [Line(words[random.integers(len(words), size=len(boxes))].tolist(), boxes)]
            vectors = random.standard_normal((len(chunks_of(lines)), size), np.float32) / size**0.5
            content = content_row(str(number), (1920, 1080), lines, vectors, image)
            source = Source(store.folder / f"{number}.png", "")
            row = source.row(content, START + timedelta(minutes=number))
            rows.append(row | groups.join(content))
            if len(rows) == 500 or number == count - 1:
                store.put(rows)
                rows = []


def speed(folder, count=6400):
    passages = read_passages(None)
    store = Store.create(folder / "index", probed(TEXT_MODEL, None))
    fill(store, int(count), np.array(" ".join(one.text for one in passages).split(), object))
    start_s = time.perf_counter()
    engine = Engine(store.folder)
    first(engine, "a first query")
    print(f"{engine.items.height:,} screenshots open in {time.perf_counter() - start_s:.1f} s")
    times_ms, cpu_s = [], time.process_time()
    for query in (query for passage in passages for query in queries(passage)):
        start_s = time.perf_counter()
        first(engine, query)
        times_ms.append((time.perf_counter() - start_s) * 1000)
    print("A query: median {:.0f} ms, 95% {:.0f} ms".format(*np.percentile(times_ms, (50, 95))))
    print(f"Its CPU time: {(time.process_time() - cpu_s) * 1000 / len(times_ms):.0f} ms")
    print(f"Memory: {psutil.Process().memory_info().rss / 1e6:,.0f} MB")
    command = ["-P", "-m", "experiment", "infolog", "search", "ferry", "--index", store.folder]
    start_s = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
    cpu_s = sum(psutil.Process().cpu_times()[2:4])
    print(f"The whole command: {time.perf_counter() - start_s:.1f} s ({cpu_s:.1f} s of CPU)")
    start_s = time.perf_counter()
    engine.delete([0])
    print(f"Deleting one: {time.perf_counter() - start_s:.1f} s")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in ("find", "gaze", "speed"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        globals()[sys.argv[1]](Path(scratch), *sys.argv[2:])
