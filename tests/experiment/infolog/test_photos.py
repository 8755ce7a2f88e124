import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from experiment.infolog.engine import Engine
from experiment.infolog.index.ocr import Reader
from stimuli import StimulusError
from stimuli.embeddings import Embedding

pytestmark = pytest.mark.usefixtures("models")
COLOURS = ("red", "green", "blue")
VISION = """
    vision (float[1,3,8,8] pixel_values) => (float[1,3] image_embeds) {
        pooled = GlobalAveragePool(pixel_values)
        image_embeds = Flatten(pooled)
    }"""
TEXT = """
    text (int64[1,n] input_ids) => (float[1,n,3] last_hidden_state, float[1,3] text_embeds) {
        table = Constant<value = float[4,3] {1,0,0, 0,1,0, 0,0,1, 0,0,0}>()
        words = Gather(table, input_ids)
        last_hidden_state = Neg(words)
        text_embeds = ReduceMean<axes = [1], keepdims = 0>(words)
    }"""


@pytest.fixture(autouse=True)
def _without_ocr(monkeypatch):
    monkeypatch.setattr(Reader, "lines", lambda *_: [])


def tiny_clip(folder):
    """Two towers, laid out as CLIP's are, that know three colours."""
    (folder / "onnx").mkdir(parents=True)
    for name, graph in (("vision", VISION), ("text", TEXT)):
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]>{graph}')
        onnx.save(model, folder / f"onnx/{name}_model.onnx")
    (folder / "preprocessor_config.json").write_text('{"size": 8, "do_normalize": false}')
    vocabulary = {word: number for number, word in enumerate([*COLOURS, "?"])}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def test_text_finds_photos_through_the_text_tower(gazelab):
    tiny_clip(Path("clip"))
    Path("photos").mkdir()
    for number, colour in enumerate(COLOURS):
        Image.new("RGB", (40, 30), colour).save(f"photos/{number}.png")
    gazelab("infolog", "add", "photos", "--index", "index", "--image-model", "clip")
    for number, colour in enumerate(COLOURS):
        out = gazelab("infolog", "search", f"a {colour} wall", "--index", "index", "--json")
        assert Path(json.loads(out)[0]["path"]).name == f"{number}.png"


@pytest.mark.parametrize(("model", "least"), [("facebook/dinov2-small", 0.9), (None, 0.4)])
def test_a_photo_finds_others_of_its_kind(gazelab, shared, model, least):
    try:
        options = ["--image-model", model] if model and Embedding(model) else []
    except StimulusError:
        pytest.skip(f"needs {model} from Hugging Face")
    Path("photos").mkdir()
    for kind in ("airplanes", "car_side", "elephant", "sunflower"):
        for path in sorted((shared / "stimuli/caltech101" / kind).glob("*.jpg"))[:3]:
            Path(f"photos/{kind}-{path.name}").write_bytes(path.read_bytes())
    gazelab("infolog", "add", "photos", "--index", "index", *options)
    engine = Engine(Path("index"))
    kinds = np.array([name.partition("-")[0] for name in engine.items["name"]])
    nearest = [engine.rank(engine.image_scores(one))[1].id for one in range(12)]
    assert np.mean(kinds[nearest] == kinds) >= least
