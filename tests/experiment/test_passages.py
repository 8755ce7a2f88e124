import csv
import json
from argparse import Namespace
from collections import Counter
from datetime import date, time
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from experiment.commands.passages import main
from experiment.settings.passage_files import read_passages, write_passages
from stimuli.passages import Passage, Question
from stimuli.topics import candidates, pick_topics
from tracker import GazelabError

HEADER = ["passage", "text", "question", "a", "b", "c", "d", "answer", "find", "find_answer"]
TEXT = 'The ferry stopped in 1990.\n=1+1, *"so"*; \u201c渡船\u201d'
FERRY = Passage(
    "007",
    TEXT,
    (
        Question("When?", ("1990", "1.5", "None", "=1+1"), 0),
        Question("It was a _ .", ("bus", "ferry", "渡船", "*"), 2),
    ),
    find="the year",
    find_answer="1990",
)


def rows(**changes):
    """The table of FERRY; `answer3="x"` changes that column in row 3."""
    table = [
        list(HEADER),
        ["007", TEXT, "When?", "1990", "1.5", "None", "=1+1", "A", "the year", "1990"],
        ["", "", "It was a _ .", "bus", "ferry", "渡船", "*", "C", "", ""],
    ]
    for cell, value in changes.items():
        table[int(cell[-1]) - 1][HEADER.index(cell[:-1])] = value
    return table


def race(**changes):
    return {
        "id": "007",
        "article": TEXT,
        "questions": [question.text for question in FERRY.questions],
        "options": [list(question.options) for question in FERRY.questions],
        "answers": ["A", "C"],
        "find": "the year",
        "find_answer": "1990",
    } | changes


def save(name, table, **dialect):
    path = Path(name)
    if path.suffix == ".xlsx":
        book = Workbook()
        for row in table:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, **dialect).writerows(table)
    return path


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def pick(source, out, **options):
    defaults = {"topics": 3, "clusters": None, "min_words": 0, "max_words": None, "seed": 0}
    main(Namespace(source=source, out=Path(out), **defaults | options))


@pytest.fixture(scope="module")
def built_in():
    return read_passages(None)


def test_built_in_passages_are_alike_in_size_and_credited(built_in):
    assert list(Counter(passage.topic for passage in built_in).values()) == [4] * 6
    for passage in built_in:
        assert 335 <= len(passage.text.split()) <= 365
        assert len(passage.text.split("\n")) in (3, 4)
        assert passage.text.isascii()
        assert passage.source == "model-written"
        assert [question.is_cloze for question in passage.questions] == [False] * 3


def test_built_in_answers_cannot_be_guessed_from_their_form(built_in):
    questions = [question for passage in built_in for question in passage.questions]
    assert Counter(question.answer for question in questions) == dict.fromkeys(range(4), 18)
    for extreme in (min, max):
        guessed = [q.options[q.answer] == extreme(q.options, key=len) for q in questions]
        assert sum(guessed) / len(questions) < 0.33
    assert not any("above" in option for question in questions for option in question.options)


def test_built_in_things_to_find_are_spread_out_and_asked_about(built_in):
    thirds = Counter()
    for passage in built_in:
        assert passage.find
        assert passage.text.count(passage.find_answer) == 1
        thirds[3 * passage.text.index(passage.find_answer) // len(passage.text)] += 1
        words = set(passage.find_answer.lower().split()) - {"a", "an", "the"}
        right = [set(q.options[q.answer].lower().split()) for q in passage.questions]
        assert any(words & option for option in right), passage.name
    assert min(thirds[third] for third in range(3)) >= 6


@pytest.mark.parametrize(
    ("text", "cloze"),
    [("He left _ .", True), ("It is___.", True), ("因为_。", True), ("What is x_px?", False)],
)
def test_cloze_questions_are_recognised(text, cloze):
    assert Question(text, ("a", "b", "c", "d"), 0).is_cloze == cloze


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx"])
def test_tables_keep_text_as_typed(name):
    assert read_passages(save(name, rows())) == [FERRY]


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx"])
@pytest.mark.parametrize("text_header", ["Article", "Passage"])
def test_untidy_tables_read_the_same(name, text_header):
    _, first, second = rows(passage3="007", text3=TEXT, answer2=" 1 ", answer3="渡船")
    options = ["Option A", "option_b", "option3", "Choice 4"]
    header = [" ID ", text_header, "QUESTION ", *options, "Correct", "Find", "Find answer"]
    path = save(name, [["Our texts"], [], header, first, [], [""] * 10, second], delimiter=";")
    assert read_passages(path) == [FERRY]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1991.0, "General", "1991"),
        (0.38, "0%", "38%"),
        (2.5, '"£"#,##0.00', "£2.50"),
        (12000, "#,##0", "12,000"),
        (7, "000", "007"),
        (1.2345, "0.0", "1.2345"),
        (time(7, 30), "h:mm", "7:30"),
        (True, "General", "TRUE"),
    ],
)
def test_workbook_numbers_read_as_typed(value, number_format, shown):
    book = load_workbook(save("p.xlsx", rows(b2=value)))
    book.active["E2"].number_format = number_format
    book.create_sheet("notes", 0).append(["Made in spring"])
    book.save("p.xlsx")
    assert read_passages(Path("p.xlsx"))[0].questions[0].options[1] == shown


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx"])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"passage2": ""}, "row 2, column passage is empty"),
        ({"text2": ""}, "row 2, column text is empty"),
        ({"question3": " "}, "row 3, column question is empty"),
        ({"d3": ""}, "row 3, column d is empty"),
        ({"answer3": ""}, "row 3, column answer is empty"),
        ({"d3": "bus"}, "row 3, column d repeats the option 'bus'"),
        ({"d3": "#NAME?"}, "row 3, column d holds '#NAME"),
        ({"answer3": "0"}, "row 3, column answer holds '0'; write A to D"),
        ({"a3": "2", "answer3": "2"}, "row 3, column answer .* 'option A' or 'option B'"),
        ({"text3": "Another."}, "row 3, column passage is empty"),
        ({"passage3": "007", "text3": "Another."}, "row 3, column text differs from row 2"),
        ({"passage3": "8", "text3": TEXT}, "row 3, column text repeats the text in .*row 2"),
        ({"find_answer2": "1991"}, "row 2, column find_answer .* not in the text"),
        ({"find2": ""}, "row 2, column find_answer is given without find"),
        ({"find1": "option5"}, "row 2, column option5 .* exactly 4"),
        ({"d1": "notes"}, "has no column named d"),
        ({"text2": "1990 " * 6001}, "row 2, column text has more than 30,000"),
    ],
)
def test_a_faulty_cell_is_named(name, changes, message):
    with pytest.raises(GazelabError, match=f"^{name},? {message}"):
        read_passages(save(name, rows(**changes)))


def test_workbooks_that_would_be_misread_are_refused():
    with pytest.raises(GazelabError, match=r"row 2, column b .* dates as text"):
        read_passages(save("p.xlsx", rows(b2=date(1990, 1, 2))))
    book = load_workbook(save("p.xlsx", rows()))
    book.copy_worksheet(book.active)
    book.save("p.xlsx")
    with pytest.raises(GazelabError, match="Sheet and Sheet Copy"):
        read_passages(Path("p.xlsx"))
    with pytest.raises(GazelabError, match="cannot be read as a workbook"):
        read_passages(write("p.xlsx", "passage,text"))


def test_race_is_read_as_an_object_a_list_lines_or_a_folder():
    one, two = json.dumps(race()), json.dumps(race(id=8, article="In 1990."))
    both = [FERRY, FERRY._replace(name="8", text="In 1990.")]
    assert read_passages(write("p.json", f"[{one}, {two}]")) == both
    assert read_passages(write("p.jsonl", f"{one}\n\n{two}\n")) == both
    write("race/high/1.txt", one)
    write("race/middle/1.txt", two)
    for other in ("README.txt", "LICENSE.txt", "notes.md", "high/._1.txt", "~$open.xlsx"):
        write(f"race/{other}", "Not a passage.")
    assert read_passages(Path("race")) == both


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (race(answers=["A"]), "key answers has 1 entries for 2"),
        (race(answers=["A", 1]), "key answers, question 2 holds '1'; write A, B"),
        (race(options=[list("wxyz"), list("xyz")]), "key options, question 2 has 3 options"),
        (race(options=[list("wxyz"), "wxyz"]), "key options, question 2 holds the wrong kind"),
        (race(article="1990 \ud83d"), "key article holds half"),
        ([race(), race(article="1990")], "passage 2, key id repeats the name"),
        ({"text": "Hello."}, "has no key article"),
        ([], "holds no passages"),
        ('{"id": 1,\n}', "line 2, column 1 is not valid JSON|line 1, column 9"),
        ('{"id": 1, "id": 2}', "has the key id twice"),
    ],
)
def test_a_faulty_key_is_named(content, message):
    text = content if isinstance(content, str) else json.dumps(content)
    with pytest.raises(GazelabError, match=f"^p.json,? {message}"):
        read_passages(write("p.json", text))


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx", "p.json"])
def test_written_passages_read_back_equal(name, built_in):
    letters = Question("Which\x0bgrade?", ("B", "A", "#N/A", "007"), 0)
    passages = [FERRY._replace(questions=(*FERRY.questions, letters)), *built_in[:2]]
    write_passages(passages, Path(name))
    assert read_passages(Path(name)) == passages
    if name == "p.xlsx":
        assert {c.data_type for row in load_workbook(name).active for c in row if c.value} == {"s"}


def collection():
    """Five texts on trains, four on music, three on sleep and one on cheese."""
    themes = ["train rail ticket"] * 5 + ["music song piano"] * 4 + ["sleep bed dream"] * 3
    asked = tuple(Question(f"Why {n}?", ("w", "x", "y", "z"), n) for n in range(3))
    return [
        Passage(f"p{n}", f"The {theme} and the {theme}. " + "Odd" + "x" * n, asked)
        for n, theme in enumerate([*themes, "cheese milk cow"])
    ]


def test_candidates_need_three_questions_without_a_blank():
    good, cloze = collection()[0], FERRY.questions[1]
    mixed = good._replace(questions=(cloze, *good.questions))
    short = good._replace(questions=(cloze, *good.questions[:2]))
    assert candidates([mixed, short]) == [good]
    assert candidates([good], 10, 10) == [good]
    assert candidates([good], min_words=11) == candidates([good], max_words=9) == []


def test_the_largest_topics_are_kept_with_the_best_fit_first():
    passages = collection()
    passages[0] = passages[0]._replace(text="A train, a rail, a ticket and a song.")
    topics = pick_topics(passages, 2, clusters=4)
    assert [set(topic.name.split()) for topic in topics] == [
        {"train", "rail", "ticket"},
        {"music", "song", "piano"},
    ]
    assert [len(topic.passages) for topic in topics] == [5, 4]
    assert topics[0].passages[-1] == passages[0]._replace(topic=topics[0].name)


def test_the_command_leaves_out_faulty_passages_and_never_overwrites(capsys):
    passages = collection()
    write_passages([*passages, passages[0]._replace(name="again")], Path("all.json"))
    pick(Path("all.json"), "out/picked.csv", clusters=4)
    printed = capsys.readouterr().out
    assert "Left out: all.json, passage 14, key article repeats" in printed
    sizes = Counter(passage.topic for passage in read_passages(Path("out/picked.csv")))
    assert list(sizes.values()) == [5, 4, 3]
    assert all(f"{size}  {name}:" in printed for name, size in sizes.items())
    with pytest.raises(GazelabError, match="exists already"):
        pick(Path("all.json"), "out/picked.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": 0}, "--topics"),
        ({"clusters": 2}, "--clusters"),
        ({"seed": -1}, "--seed"),
        ({"min_words": 400}, "0 of the 24"),
    ],
)
def test_impossible_requests_write_nothing(options, message):
    with pytest.raises(GazelabError, match=message):
        pick(None, "picked.csv", **options)
    assert not Path("picked.csv").exists()


def test_real_passages_are_picked_unchanged_and_repeatably(shared):
    folder = shared / "stimuli" / "onestopqa" / "race_format"
    given = read_passages(folder)
    articles = [json.loads(file.read_bytes())["article"] for file in sorted(folder.iterdir())]
    assert [passage.text for passage in given] == articles
    pick(folder, "one.xlsx")
    pick(folder, "two.json")
    picked = read_passages(Path("one.xlsx"))
    assert picked == read_passages(Path("two.json"))
    assert {passage._replace(topic=None) for passage in picked} < set(given)
