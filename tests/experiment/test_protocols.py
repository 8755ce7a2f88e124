import itertools
from collections import Counter
from pathlib import Path

import pytest

from experiment.scenarios.balance import balanced_orders
from experiment.scenarios.base import Materials
from experiment.screens.canvas import Style
from experiment.session.plan import Request, make_plan
from experiment.settings.protocol import built_in_names, load_protocol
from experiment.settings.rig import Rig
from experiment.settings.sections import Images
from tests.helpers import write_protocol
from tracker import GazelabError

MATERIALS = Materials(Images())


def plan(name, seed, pages=None):
    protocol = load_protocol(name)
    return make_plan(MATERIALS, protocol, Style(1280, 800, protocol.texts), Request(seed, pages))


@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_protocol_can_be_planned(name):
    assert plan(name, 1, pages=4).blocks


def test_pages_hold_five_targets_and_no_image_twice():
    (block,) = plan("best-choice", 3).blocks
    assert len(block.deals) == 31
    for deal in block.deals:
        assert len(set(deal)) == 24
        assert sum(item.concept == block.concept for item in deal) == 5


def test_a_seed_fixes_the_pages():
    first, again, other = (plan("best-choice", seed).blocks[0].deals for seed in (7, 7, 10_007))
    assert first == again != other


def test_orders_and_concepts_are_counterbalanced():
    plans = [plan("image-search", group, pages=3).blocks for group in range(42)]
    orders = [tuple(block.settings.scenario for block in blocks) for blocks in plans]
    assert len(set(orders[:6])) == 6
    assert (
        len({(order, blocks[0].concept) for order, blocks in zip(orders, plans, strict=True)}) == 42
    )
    pairs = Counter((b.settings.scenario, b.concept) for blocks in plans for b in blocks)
    assert set(pairs.values()) == {6}
    assert all(len({block.concept for block in blocks}) == 3 for blocks in plans)


@pytest.mark.parametrize("count", [2, 3, 4, 5, 6])
def test_each_block_follows_each_other_equally_often(count):
    orders = balanced_orders(count)
    pairs = Counter(pair for order in orders for pair in itertools.pairwise(order))
    assert len(pairs) == count * (count - 1) and len(set(pairs.values())) == 1


def test_a_protocol_as_notepad_saves_it():
    text = '[[Block]]\r\nScenario = "Best Choice"\r\nPractice-Pages = "2"\r\n'
    Path("study.toml").write_bytes(text.encode("utf-16"))
    (block,) = load_protocol("study.toml").block
    assert (block.scenario, block.practice_pages) == ("best-choice", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[[block]]\nscenario="best-choice"\npagse=3',
            "in block 1, there is no key 'pagse'; did you mean 'pages'",
        ),
        ('[[block]]\nscenario="best-chioce"', "did you mean 'best-choice'"),
        ('[[block]]\nscenario="best-choice"\npages=0', "block 1 pages should be greater"),
        ('[[block]]\nscenario="best-choice"\ntargets=24', "targets = 24 fills a grid"),
        ('[block]\nscenario="best-choice"', "double brackets"),
        ("[[block]]\nscenaro=1", "scenario is missing .there is scenaro"),
        ("", "block is missing"),
        ("name = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file(text, message):
    with pytest.raises(GazelabError, match=f"study.toml.*{message}"):
        load_protocol(write_protocol(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("width_mm=53\nheight_mm=300\ndistance_mm=650", "width_mm should be greater"),
        ("width_mm=530", "height_mm is missing"),
        ("width_mm=300\nheight_mm=530\ndistance_mm=650", "not the shape"),
    ],
)
def test_an_impossible_rig_is_refused(text, message):
    write_protocol(text, "rig.toml")
    with pytest.raises(GazelabError, match=message):
        Rig.find(None).screen((1920, 1080))


def test_a_window_has_its_share_of_the_monitors_size():
    screen = Rig(width_mm=480, height_mm=270, distance_mm=600).screen((960, 540), (1920, 1080))
    assert (screen.width_mm, screen.height_mm) == (240, 135)
