"""Turns pictures into what can be searched, and keeps it."""

from importlib.util import find_spec

from tracker import GazelabError

for _library in ("lancedb", "rapidocr", "onnxruntime", "tokenizers", "huggingface_hub"):
    if find_spec(_library) is None:
        raise GazelabError(f"The infolog's index needs {_library}; install gazelab[infolog].")
