"""The models that turn text and pictures into vectors. Each is loaded when first needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from stimuli import descriptors
from stimuli.embeddings import Embedding, Vectors
from stimuli.sentences import Captions, Sentences
from tracker import GazelabError

TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
_PROBED = 16
_TOLERANCE = 0.01


class Models(NamedTuple):
    text: str
    image: str | None
    """None means colours and edges."""
    text_probe: Sequence[float] = ()
    """The start of a fixed input's vector, which shows if the model behind a name has changed."""
    image_probe: Sequence[float] = ()
    has_captions: bool = False


def full_name(model: str) -> str:
    return str(Path(model).resolve()) if Path(model).is_dir() else model


def probed(text: str, image: str | None) -> Models:
    """What a new index records. It fails if a model cannot be had."""
    models = Models(text, image, _text_probe(Sentences(text)))
    if image is None:
        return models
    image_probe = _image_probe(Embedding(image))
    return models._replace(image_probe=image_probe, has_captions=Captions.exist(image))


class Encoders:
    def __init__(self, models: Models) -> None:
        self._models = models

    def sentences(self, texts: Sequence[str]) -> list[Vectors]:
        return [self._sentences.describe(text) for text in texts]

    def image(self, picture: Image.Image) -> Vectors:
        return np.asarray((self._embedding or descriptors).describe([picture])[0])

    def caption(self, text: str) -> Vectors | None:
        """The text among the pictures' vectors, if their model has a text tower."""
        return self._captions.describe(text) if self._captions else None

    @cached_property
    def _sentences(self) -> Sentences:
        model = Sentences(self._models.text)
        _check(self._models.text, _text_probe(model), self._models.text_probe)
        return model

    @cached_property
    def _embedding(self) -> Embedding | None:
        if self._models.image is None:
            return None
        model = Embedding(self._models.image)
        _check(self._models.image, _image_probe(model), self._models.image_probe)
        return model

    @cached_property
    def _captions(self) -> Captions | None:
        name = self._models.image
        return Captions(name) if name and self._models.has_captions else None


def _text_probe(model: Sentences) -> list[float]:
    return list(model.describe("A page was read.")[:_PROBED].tolist())


def _image_probe(model: Embedding) -> list[float]:
    return list(model.describe([Image.radial_gradient("L")])[0, :_PROBED].tolist())


def _check(name: str, probe: Sequence[float], recorded: Sequence[float]) -> None:
    if len(probe) != len(recorded) or not np.allclose(probe, recorded, 0, _TOLERANCE):
        raise GazelabError(
            f"The model {name} has changed since the index was made; put the old one back, "
            "or add the pictures to a new index."
        )
