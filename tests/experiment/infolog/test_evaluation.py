"""The evaluation's figures, against cases worked out by hand, and its table of topics."""

import json
from pathlib import Path

import pytest

from experiment.infolog.evaluation import figures, lsc_score
from experiment.infolog.topics import read_topics
from tracker import GazelabError

PICTURES = ["/log/a.png", "/log/b.png", "/cats/1.jpg", "/dogs/1.jpg", "/dogs/Rex, at home.jpg"]


def topics_of(text, encoding="utf-8"):
    Path("topics.csv").write_text(text, encoding)
    return read_topics(Path("topics.csv"), PICTURES)


@pytest.mark.parametrize(
    ("time_s", "wrong", "score"), [(0, 0, 100), (300, 0, 50), (90, 2, 65), (240, 7, 0)]
)
def test_the_lsc_formula(time_s, wrong, score):
    assert lsc_score(time_s, wrong) == pytest.approx(score)


def test_precision_and_recall_are_of_the_last_hint():
    found = figures({0: [7], 30: list(range(200))}, {2, 7, 60, 150})
    precisions = [found[f"p@{k}"] for k in (1, 5, 10, 25, 50, 100)]
    assert (precisions, found["recall"]) == ([0, 0.2, 0.2, 0.08, 0.04, 0.03], 0.75)


@pytest.mark.parametrize(
    ("rankings", "time_s", "wrong", "score"),
    [
        ({0: [9]}, 0, 0, 100),
        ({0: [1, 2, 9]}, 60, 2, 70),
        ({0: [1, 2, 3, 9], 30: [1, 9]}, 30, 1, 85),
        ({0: [], 45: [9]}, 60, 0, 90),
        ({0: [1], 150: [1, 9]}, 150, 1, 65),
        ({0: list(range(10, 99))}, None, 10, 0),
    ],
)
def test_the_best_untried_picture_is_submitted_every_30_s(rankings, time_s, wrong, score):
    found = figures(rankings, {9})
    assert (found["time_s"], found["wrong"], found["lsc"]) == (time_s, wrong, pytest.approx(score))


def test_a_table_as_people_save_it_equals_the_clean_one():
    clean = topics_of(
        "topic,time,query,relevant,level\nQ1,0,ice,a.png;b.png,\nQ1,90,ice melts,,high\n"
        'Q2,0,dog,"/dogs/1.jpg|Rex, at home.jpg",\n'
    )
    saved = topics_of(
        "My topics\n\nTopic;Time (s);Query;RELEVANT;Level\nQ1;0s;ice;A, b;\n;1:30; melts ;;High"
        "\n;;;;\nQ2;;dog;dogs\\1.JPG;\n;;;Rex, at home;\n",
        "utf-8-sig",
    )
    assert saved == clean
    assert [(list(t.hints), t.relevant) for t in clean] == [([0, 90], {0, 1}), ([0], {3, 4})]


def test_without_names_each_query_is_a_topic():
    assert [topic.relevant for topic in topics_of("query,relevant\nice,a\ndog,b")] == [{0}, {1}]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Q,0,ice,c.png,", "row 2: no picture in the index is named c.png"),
        ("Q,0,ice,1.jpg,", "2 pictures are named 1.jpg"),
        ("Q,soon,ice,a,", "the time 'soon'"),
        ("Q,300,ice,a,", "under 300"),
        ("Q,0,ice,a,\nq,0,snow,a,", "row 3: Q has two queries at 0 s"),
        ("Q,0,ice,,", "no relevant picture for Q"),
        ("Q,0,ice,a,after 7", "row 2: '7' could be"),
        ("", "no topics"),
    ],
)
def test_a_faulty_table_is_refused(rows, message):
    with pytest.raises(GazelabError, match=message):
        topics_of(f"topic,time,query,relevant,filter\n{rows}")


def test_the_command_compares_the_two_systems(indexed, gazelab):
    """Three copies tie without gaze, so the latest leads and the one that was read is third."""
    Path("topics.csv").write_text(f"topic,query,relevant\nQ1,oyster farmers,{indexed.oysters.name}")
    command = ("infolog", "evaluate", "topics.csv", "--index", indexed.index)
    mean = json.loads(gazelab(*command, "--json"))["mean"]
    found = {system: [row[one] for one in ("p@1", "p@5", "lsc")] for system, row in mean.items()}
    assert found == {"without_gaze": [0, 0.2, 70], "with_gaze": [1, 0.2, 100]}
    assert "simulated gaze" in gazelab(*command)
