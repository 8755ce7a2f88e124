"""`gazelab infolog search`: the pictures that best fit a text, another picture or a filter."""

import json
from argparse import Namespace
from typing import Any

import numpy as np

from experiment.infolog.engine import Engine
from experiment.infolog.filtering.filters import parse
from tracker import GazelabError

_SHOWN = [
    *("path", "taken", "part_of_day", "place", "activity", "concepts"),
    *("level", "condition", "comprehension", "read_ms", "simulated"),
]


def main(args: Namespace) -> None:
    text, use_gaze = " ".join(args.text).strip(), not args.no_gaze
    if not (text or args.like or args.filter or args.level):
        raise GazelabError("There is nothing to search for; give a text, --like or --filter.")
    filters = parse(args.filter)
    engine = Engine(args.index)
    items = engine.items
    allowed = filters.mask(items)
    if args.level:
        allowed &= items["level"].is_in(args.level).fill_null(False).to_numpy()
    parts = [engine.text_scores(text, use_gaze)] if text else []
    parts += [engine.image_scores(args.like)] if args.like else []
    scores = np.nansum(parts, axis=0) if args.like else parts[0] if text else np.zeros(len(items))
    found: list[dict[str, Any]] = []
    for hit in engine.rank(scores, allowed, args.limit, use_gaze=use_gaze):
        row = items.select(_SHOWN).row(hit.id, named=True)
        row["taken"] = row["taken"] and row["taken"].isoformat(timespec="seconds")
        folded = [items["path"][one] for one in hit.folded]
        found.append(row | {"score": round(hit.score, 4), "folded": folded})
    if args.json:
        print(json.dumps(found, indent=1))
        return
    for row in found:
        notes = [row["level"], row["simulated"] and "simulated gaze"]
        notes.append(row["folded"] and f"{len(row['folded'])} more like it")
        noted = ", ".join(filter(None, notes))
        when = (row["taken"] or "").replace("T", " ")
        print(f"{row['score']:5.2f}  {when:19}  {row['path']}" + (f"  ({noted})" if noted else ""))
    if not found:
        print("Nothing was found.")
