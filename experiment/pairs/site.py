"""The calls of the raters' page, and those with which the operator runs it."""

import contextlib
import hashlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, get_args

from aiohttp import web
from filelock import FileLock
from pydantic import Field

from classify.similarity_ratings import GRADES
from experiment.pairs import files
from experiment.pairs.files import Profile, Rating, RatingsFile
from experiment.pairs.sample import Sample, pictures_folder
from experiment.pairs.summary import by_score, summary
from experiment.pairs.tally import Tally
from experiment.web.calls import json_call
from experiment.web.files import send_file
from experiment.web.server import Area, new_token
from stimuli.images import Collection
from tracker import GazelabError
from tracker.errors import reason

BOARD_PLACES = 10
_CLOSED = "The rating has been closed."
Key = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
"""A secret that the rater's tab makes up. Only its hash is stored."""
Grade = Annotated[int, Field(ge=1, le=len(GRADES), strict=True)]


class RatingSite:
    def __init__(self, area: Area, data: Path) -> None:
        self._area, self._data = area, data
        self._lock = threading.Lock()
        self._trouble: str | None = None
        self._use(None)
        with contextlib.suppress(GazelabError):  # `overview` meets it again, and tells the operator
            self._follow_sample()
        area.refusal = _CLOSED
        area.page(Path(__file__).with_name("static"))
        area.get("picture/{file}", self.picture)
        area.post("api/state", json_call(self._state))
        area.post("api/rate", json_call(self._rate))
        area.post("api/profile", json_call(self._profile))

    def choose(self, images: Collection, per_concept: int, seed: int) -> None:
        """Opens a new link, so that no page goes on with the earlier images."""
        with self._lock, self._writing():
            self._catch_up()
            sample = Sample.draw(images, per_concept, seed, self._data)
            sample.token = new_token()
            sample.save(self._data)
            self._use(sample)
            self._trouble = None

    def set_link(self, is_open: bool) -> None:
        with self._lock, self._writing():
            self._follow_sample()
            if self._sample and is_open != bool(self._sample.token):
                token = new_token() if is_open else None
                sample = self._sample.model_copy(update={"token": token})
                sample.save(self._data)
                self._use(sample)

    def overview(self) -> dict[str, Any]:
        with self._lock:
            profiles, problem = {}, self._trouble
            try:
                self._follow_sample()
            except GazelabError as error:
                problem = str(error)
            try:
                self._catch_up()
                profiles = files.read_profiles(self._data)
            except GazelabError as error:
                problem = str(error)
            sample = self._sample
            return summary(self._tally, profiles) | {
                "problem": problem,
                "file": str(self._file.path),
                "link": self._area.path if sample and sample.token else None,
                "sample": sample and sample.model_dump(exclude={"token"}),
            }

    async def picture(self, request: web.Request) -> web.FileResponse:
        return send_file(pictures_folder(self._data), request.match_info["file"])

    def _state(self, key: Key, new_round: bool = False) -> dict[str, Any]:
        with self._for_rater() as sample:
            return self._view(sample, key, new_round)

    def _rate(
        self, key: Key, pair: tuple[str, str], main: Grade, background: Grade
    ) -> dict[str, Any]:
        """Nobody rates a pair twice, so a call that is repeated adds nothing."""
        with self._for_rater() as sample:
            pictures = {picture.file: picture for picture in sample.pictures}
            if not set(pair) <= pictures.keys():
                raise web.HTTPBadRequest(text="These images are not in use; reload the page.")
            a, b = (pictures[file] for file in pair)
            rating = Rating(_rater(key), a.item, b.item, a.concept, b.concept, main, background)
            if not self._tally.repeats(rating):
                self._file.append(rating)
                self._tally.add(rating)
                self._trouble = None
            return self._view(sample, key)

    def _profile(self, key: Key, profile: Profile) -> list[dict[str, Any]]:
        with self._for_rater():
            files.write_profile(self._data, _rater(key), profile)
            return self._board(_rater(key), files.read_profiles(self._data))

    def _view(self, sample: Sample, key: str, new_round: bool = False) -> dict[str, Any]:
        rater, profiles = _rater(key), files.read_profiles(self._data)
        pair = self._tally.next_pair(rater, new_round)
        shown = [sample.pictures[place].file for place in pair or ()]
        # The sides look random, and stay as they were on a reload.
        shown.sort(key=lambda file: _digest(f"{key}{pair}{file}"))
        return {
            "pair": shown or None,
            "more": self._tally.pairs_left(rater) > 0,
            "given": self._tally.given[rater],
            **self._tally.place(rater),
            "board": self._board(rater, profiles),
            "profile": profiles.get(rater, Profile()).model_dump(),
            "grades": GRADES,
            "genders": get_args(files.Gender),
            "ages": get_args(files.AgeBand),
            "name_characters": files.NAME_CHARACTERS,
            "credit": sample.credit,
        }

    def _board(self, rater: str, profiles: dict[str, Profile]) -> list[dict[str, Any]]:
        """The best, and this rater wherever they stand."""
        return [
            {
                "place": place,
                "name": profiles[who].name if who in profiles else "",
                "score": round(self._tally.points[who]),
                "you": who == rater,
            }
            for place, who in enumerate(by_score(self._tally), 1)
            if place <= BOARD_PLACES or who == rater
        ]

    @contextlib.contextmanager
    def _for_rater(self) -> Iterator[Sample]:
        """What went wrong can name files and concepts, so only the operator is told."""
        with self._lock:
            try:
                with self._writing():
                    token = self._area.token
                    self._follow_sample()
                    if not (self._sample and self._sample.token == token):
                        raise web.HTTPForbidden(text=_CLOSED)
                    self._catch_up()
                    yield self._sample
            except (GazelabError, OSError) as error:
                self._trouble = (
                    f"A rater's answer cannot be stored in {self._data} ({reason(error)}); "
                    f"close {self._file.path.name} in other programs, and check the drive."
                    if isinstance(error, OSError)
                    else str(error)
                )
                raise GazelabError(
                    "Answers cannot be stored just now; tell whoever runs the study, and try again."
                ) from error

    def _writing(self) -> FileLock:
        """Another console may serve the same folder."""
        return FileLock(self._data / files.FOLDER / ".lock")

    def _follow_sample(self) -> None:
        if (sample := Sample.read(self._data)) != self._sample:
            self._use(sample)

    def _use(self, sample: Sample | None) -> None:
        self._sample = sample
        self._area.token = (sample and sample.token) or new_token()
        self._tally = Tally([picture.item for picture in sample.pictures] if sample else [])
        self._file = RatingsFile(self._data)

    def _catch_up(self) -> None:
        if self._file.changed:
            self._tally.recount(self._file.read())


def _rater(key: str) -> str:
    return f"rater-{_digest(key)[:12]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
