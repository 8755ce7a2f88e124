"""What a picture's pixels hold: words and vectors. This is the slow part of indexing."""

import io
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from experiment.infolog.index.encoders import Encoders
from experiment.infolog.index.ocr import Line, Reader
from experiment.infolog.index.store import Row, fingerprint
from stimuli.embeddings import Vectors

CONTENT = [
    *("digest", "width_px", "height_px", "text", "boxes"),
    *("chunk_starts", "chunk_meanings", "image"),
]
_CHUNK_WORDS = 60
_THUMBNAIL_PX = (480, 480)


def digest_of(picture: Image.Image) -> str:
    return fingerprint(str(picture.size).encode() + picture.tobytes())


def thumbnail_of(picture: Image.Image) -> bytes:
    small, jpeg = picture.copy(), io.BytesIO()
    small.thumbnail(_THUMBNAIL_PX)
    small.info.clear()
    small.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


class Describer:
    def __init__(self, encoders: Encoders) -> None:
        self._encoders, self._reader = encoders, Reader()
        self._vector = lru_cache(4096)(lambda text: encoders.sentences([text])[0])

    def content(self, picture: Image.Image, digest: str) -> Row:
        lines = self._reader.lines(picture)
        vectors = [self._vector(chunk) for chunk in chunks_of(lines)]
        return content_row(digest, picture.size, lines, vectors, self._encoders.image(picture))


def chunks_of(lines: Sequence[Line]) -> list[str]:
    words = [word for line in lines for word in line.words]
    starts = _chunk_starts(len(words))
    return [" ".join(words[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=False)]


def content_row(
    digest: str,
    size_px: tuple[int, int],
    lines: Sequence[Line],
    vectors: Sequence[Vectors],
    image: Vectors,
) -> Row:
    words = [word for line in lines for word in line.words]
    return {
        "digest": digest,
        "width_px": size_px[0],
        "height_px": size_px[1],
        "text": " ".join(words),
        "boxes": np.concatenate([[], *(line.boxes.ravel() for line in lines)], dtype=np.float32),
        "chunk_starts": _chunk_starts(len(words)),
        "chunk_meanings": np.array(vectors, np.float32).ravel(),
        "image": image,
    }


def _chunk_starts(words: int) -> list[int]:
    """Chunks of equal length, since a few words left over would match by chance."""
    chunks = max(round(words / _CHUNK_WORDS), min(words, 1))
    return [words * chunk // chunks for chunk in range(chunks)]
