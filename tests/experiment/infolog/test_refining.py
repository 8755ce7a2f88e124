"""Active search and relevance feedback, against cases worked out by hand."""

import numpy as np

from experiment.infolog.active import best_question, facts_of
from experiment.infolog.feedback import comb_sum


def showing(*concepts):
    return {("concept", concept) for concept in concepts}


def test_the_question_is_the_nearest_to_half_and_not_the_rarest():
    results = [showing("wall", "cup", "cat"), showing("wall", "cup"), showing("wall"), showing()]
    assert best_question(results) == ("concept", "cup")
    assert best_question(results, {("concept", "cup")}) == ("concept", "wall")


def test_nothing_is_asked_that_cannot_split_the_results():
    assert best_question([showing("wall"), showing("wall")]) is None
    assert best_question([]) is None


def test_four_answers_find_any_of_sixteen():
    everything = [
        showing(*(str(bit) for bit in range(4) if n >> bit & 1), f"#{n}") for n in range(16)
    ]
    for wanted in everything:
        results = everything
        for _ in range(4):
            question = best_question(results)
            results = [facts for facts in results if (question in facts) == (question in wanted)]
        assert results == [wanted]


def test_only_memorable_words_are_asked_about():
    item = {"concepts": None, "place": "home", "activity": None, "part_of_day": None}
    facts = facts_of(item, "Which of the 12 Glaciers, then?")
    assert facts == {("word", "glaciers"), ("place", "home")}


def test_combsum_adds_scaled_scores_and_takes_away_the_unwanted():
    fused = comb_sum([[10, 20, 30, np.nan], [0.2, 0.1, 0.1, 0.15], [3] * 4], [[0, 0, 4, 1]])
    np.testing.assert_allclose(fused, [0 + 1, 0.5 + 0, 1 + 0 - 1, 0 + 0.5 - 0.25])
