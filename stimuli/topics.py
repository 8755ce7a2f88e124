"""Picks passages by topic from a large collection, as in appendix A.1.2 of Le (2024)."""

import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from stimuli.passages import QUESTIONS_PER_PASSAGE, Passage

_WORDS_PER_TEXT = 5
_WORDS_PER_TOPIC = 8
_WORDS_PER_NAME = 3
_WORD = re.compile(r"[^\W\d_]{3,}")
# Left alone, "didn't" would give the word "didn".
_NEGATION = re.compile(r"\b\w+n['\u2019]t\b")
_STOP_WORDS = ENGLISH_STOP_WORDS | {"did", "does", "just", "said", "say", "says"}


class Topic(NamedTuple):
    name: str
    words: tuple[str, ...]
    """The most telling first."""
    passages: tuple[Passage, ...]
    """The best-fitting first, each with this topic's name."""


def candidates(
    passages: Iterable[Passage], min_words: int = 0, max_words: int | None = None
) -> list[Passage]:
    """The passages of a suitable length with enough questions, less their cloze ones."""
    kept = []
    for passage in passages:
        questions = tuple(question for question in passage.questions if not question.is_cloze)
        length = len(passage.text.split())
        fits = length >= min_words and (max_words is None or length <= max_words)
        if fits and len(questions) >= QUESTIONS_PER_PASSAGE:
            kept.append(passage._replace(questions=questions))
    return kept


def pick_topics(
    passages: Sequence[Passage], topics: int, clusters: int | None = None, seed: int = 0
) -> list[Topic]:
    """The largest clusters, largest first: fewer than `topics` if the texts give no more."""
    texts = [_content_words(passage.text) for passage in passages]
    vocabulary = sorted(
        {word for text in texts for word, _ in Counter(text).most_common(_WORDS_PER_TEXT)}
    )
    if not vocabulary:
        return []
    vectoriser = TfidfVectorizer(analyzer=list, vocabulary=vocabulary, dtype=np.float32)
    tfidf = vectoriser.fit_transform(texts)
    clusters = min(clusters or _default_clusters(len(passages), topics), *tfidf.shape)
    model = NMF(clusters, init="nndsvda", max_iter=50, random_state=seed)
    # The strongest topic of a text settles long before the last digits of its weight do.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = model.fit_transform(tfidf)
    # NMF leaves each component's scale free, so weights compare only once that is fixed.
    weights *= np.linalg.norm(model.components_, axis=1)
    strongest, fit = weights.argmax(axis=1), weights.max(axis=1)
    members: dict[int, list[Passage]] = {}
    for index in np.argsort(-fit, kind="stable"):
        if fit[index] > 0:
            members.setdefault(strongest[index], []).append(passages[index])
    picked: list[Topic] = []
    for cluster in sorted(members, key=lambda cluster: -len(members[cluster]))[:topics]:
        loadings = model.components_[cluster]
        best = np.argsort(-loadings, kind="stable")[:_WORDS_PER_TOPIC]
        words = tuple(vocabulary[index] for index in best if loadings[index] > 0)
        name = " ".join(words[:_WORDS_PER_NAME])
        if any(topic.name == name for topic in picked):
            name += f" {len(picked) + 1}"
        picked.append(Topic(name, words, tuple(p._replace(topic=name) for p in members[cluster])))
    return picked


def _default_clusters(passages: int, topics: int) -> int:
    """Spare clusters take the texts that fit no topic, but too many would split small sets."""
    return max(topics + 1 + topics // 4, min(4 * topics, passages // 100))


def _content_words(text: str) -> list[str]:
    words = _WORD.findall(_NEGATION.sub(" ", text.lower()))
    # Millions of words in a large collection share a few thousand spellings.
    return [sys.intern(word) for word in words if word not in _STOP_WORDS]
