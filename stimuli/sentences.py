"""Describes text with a pretrained ONNX network, from the Hugging Face hub or from a folder."""

import numpy as np

from stimuli import StimulusError
from stimuli.embeddings import Vectors, find_file, onnx_session

_TOKENIZER = "tokenizer.json"


class Sentences:
    """A sentence transformer, whose tokens' vectors are averaged."""

    _FILES: tuple[str, ...] = ("onnx/model.onnx", "model.onnx")
    _MOST_TOKENS = 256

    def __init__(self, model: str) -> None:
        from tokenizers import Tokenizer, Truncation

        self._model, self._truncation = model, Truncation(self._MOST_TOKENS)
        vocabulary = find_file(model, _TOKENIZER)
        network = vocabulary and find_file(model, *self._FILES)
        if not network:
            raise StimulusError(
                f"The text model {model} cannot be had; check its name on Hugging Face and the "
                f"connection, or name a folder with its {_TOKENIZER} and {self._FILES[0]}."
            )
        try:
            self._tokenizer = Tokenizer.from_file(str(vocabulary)).compile()
            self._session = onnx_session(network)
        except Exception as error:  # neither library's errors have a narrower base
            raise self._unusable(error) from error

    def describe(self, text: str) -> Vectors:
        """A vector of length 1."""
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array(encoding.ids, np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        outputs = [output.name for output in self._session.get_outputs()]
        wanted = "text_embeds" if "text_embeds" in outputs else outputs[0]
        try:
            given = {one.name: known[one.name][None] for one in self._session.get_inputs()}
            result = self._session.run([wanted], given)[0][0]
        except Exception as error:
            raise self._unusable(error) from error
        vector = result.mean(axis=0) if result.ndim == 2 else result
        return np.asarray(vector / max(np.linalg.norm(vector), 1e-9), np.float32)

    def _unusable(self, error: Exception) -> StimulusError:
        why = " ".join(str(error).split())[:160]
        return StimulusError(f"The model {self._model} cannot describe text ({why}).")


class Captions(Sentences):
    """CLIP's text tower, whose vectors compare with those of its image tower."""

    _FILES = ("onnx/text_model.onnx", "text_model.onnx")
    _MOST_TOKENS = 77

    @classmethod
    def exist(cls, model: str) -> bool:
        return find_file(model, *cls._FILES) is not None
