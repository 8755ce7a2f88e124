"""One step of a search: its ranking, its filters and the next question."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from classify.page import Floats
from experiment.infolog.active import Question, best_question, facts_of
from experiment.infolog.feedback import comb_sum
from experiment.infolog.filtering.filters import parse
from experiment.infolog.log import Level
from experiment.infolog.page.library import Library
from tracker import GazelabError

MOST_RESULTS = 120
MOST_MARKS = 30


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = ""
    filter: str = ""
    levels: list[Level] = []
    use_gaze: bool = True
    like: str | None = None
    relevant: list[str] = []
    irrelevant: list[str] = []
    answers: Annotated[list[tuple[Question, bool | None]], Field(max_length=500)] = []
    """None is "not sure", which only sets the question aside."""


def run(library: Library, search: Search) -> dict[str, Any]:
    items = library.items
    allowed = parse(search.filter).mask(items)
    if search.levels:
        allowed &= items["level"].is_in(search.levels).fill_null(False).to_numpy()
    scores = _scores(library, search)
    ranked = scores is not None
    if scores is None:  # of equal scores, the latest comes first
        scores = items["taken"].is_not_null().to_numpy().astype(float)
    else:
        allowed[library.ids_of(search.irrelevant)] = False
    hits = library.engine.rank(scores, allowed, MOST_RESULTS, use_gaze=search.use_gaze)
    rows = items[[hit.id for hit in hits]].iter_rows(named=True)
    facts = {hit.id: facts_of(row, row["text"] or "") for hit, row in zip(hits, rows, strict=True)}
    for question, yes in search.answers:
        hits = [hit for hit in hits if yes in (None, question in facts[hit.id])]
    cards = library.cards([hit.id for hit in hits])
    for rank, (card, hit) in enumerate(zip(cards, hits, strict=True), 1):
        card.update(rank=rank if ranked else None, folded=items["key"][hit.folded].to_list())
    if not ranked:  # an older copy may lead a fold
        cards.sort(key=lambda card: card["taken"] or "", reverse=True)
    asked = {question for question, _ in search.answers}
    return {
        "results": cards,
        "ranked": ranked,
        "question": best_question([facts[hit.id] for hit in hits], asked),
        "allowed": int(allowed.sum()),
        "total": items.height,
        "has_gaze": items["has_gaze"].any(),
        "has_levels": items["level"].is_not_null().any(),
    }


def _scores(library: Library, search: Search) -> Floats | None:
    """None if there is nothing to rank by."""
    if len(search.relevant) + len(search.irrelevant) > MOST_MARKS:
        raise GazelabError(f"Over {MOST_MARKS} pictures are marked; unmark some.")
    asked = [library.text_scores(search.text, search.use_gaze)] if search.text.strip() else []
    asked += map(library.image_scores, library.ids_of([search.like] if search.like else []))
    wanted, unwanted = (
        [library.image_scores(one) for one in library.ids_of(keys)]
        for keys in (search.relevant, search.irrelevant)
    )
    if wanted or unwanted or len(asked) > 1:
        return comb_sum(asked + wanted, unwanted)
    return np.asarray(asked[0]) if asked else None
