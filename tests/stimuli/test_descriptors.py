import json
import sys

import numpy as np
import pytest
from PIL import Image

from stimuli import StimulusError
from stimuli.descriptors import describe
from stimuli.embeddings import Embedding
from stimuli.gradients import oriented_gradients
from stimuli.images import ImageFolder


def test_gradients_fall_in_the_bin_and_cell_of_their_edge():
    patch = np.zeros((16, 16))
    patch[:, 4:] = 1
    upright, lying = oriented_gradients([patch, patch.T], cells=2)
    assert upright[:, 0, 0].sum() == upright.sum() == 16
    assert lying[0, :, 4].sum() == pytest.approx(8) == lying[0, :, 5].sum()
    assert oriented_gradients([1 - patch], 2)[0] == pytest.approx(upright, abs=1e-5)


def test_any_picture_gives_a_row_of_length_one():
    rows = describe([Image.new(mode, (1, 30)) for mode in ("1", "L", "P", "RGBA", "CMYK", "I;16")])
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1)
    assert describe([]).shape == (0, rows.shape[1])


def neighbours_agree(shared, describer, step):
    photos = ImageFolder(shared / "stimuli" / "caltech101")
    items = photos.items[::step]
    rows = describer([photos.open(item.name, 224) for item in items])
    rows -= rows.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    concepts = np.array([item.concept for item in items])
    return (concepts[(rows @ rows.T - 9 * np.eye(len(rows))).argmax(axis=1)] == concepts).mean()


def test_the_most_similar_photo_mostly_shows_the_same_thing(shared):
    assert neighbours_agree(shared, describe, 1) > 0.75


def test_dino_tells_photos_apart(shared):
    hub = pytest.importorskip("huggingface_hub")
    weights = hub.try_to_load_from_cache("facebook/dinov2-small", "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip("needs facebook/dinov2-small to have been downloaded")
    folder = weights.removesuffix("model.safetensors")
    assert neighbours_agree(shared, Embedding(folder).describe, 12) == 1


@pytest.fixture
def mean_colour_model(tmp_path):
    onnx = pytest.importorskip("onnx")
    make = onnx.helper
    pixels = make.make_tensor_value_info("pixel_values", onnx.TensorProto.FLOAT, [1, 3, 8, 8])
    means = make.make_tensor_value_info("image_embeds", onnx.TensorProto.FLOAT, [1, 3])
    node = make.make_node("ReduceMean", [pixels.name], [means.name], axes=[2, 3], keepdims=0)
    graph = make.make_graph([node], "mean", [pixels], [means])
    model = make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 13)])
    onnx.save(model, tmp_path / "model.onnx")
    settings = {"crop_size": 8, "image_mean": [0.5, 0.5, 0], "image_std": [0.5, 0.25, 1]}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    return tmp_path


def test_an_onnx_model_gets_pictures_as_its_settings_say(mean_colour_model):
    rows = Embedding(str(mean_colour_model)).describe([Image.new("RGB", (30, 20), "red")])
    assert rows[0] == pytest.approx(np.array([1, -2, 0]) / 5**0.5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.onnx", "junk", "cannot describe images"),
        ("model.onnx", None, "No ONNX or DINOv2 model"),
        ("preprocessor_config.json", None, "lacks 'preprocessor_config.json'"),
    ],
)
def test_a_broken_model_is_named(mean_colour_model, name, content, message):
    path = mean_colour_model / name
    path.write_text(content) if content else path.unlink()
    with pytest.raises(StimulusError, match=message):
        Embedding(str(mean_colour_model))


def test_a_missing_extra_is_named(mean_colour_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(StimulusError, match=r"install gazelab\[embeddings\]"):
        Embedding(str(mean_colour_model))
