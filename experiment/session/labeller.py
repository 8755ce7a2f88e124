"""The labelling process. It holds the models, so that the display never waits for one."""

from collections.abc import Callable
from dataclasses import replace
from queue import SimpleQueue

import numpy as np
from PIL import Image

from classify.models.files import load_model
from classify.online import Labeller
from classify.page import Label, Page
from classify.scene import Scene, ShownScene
from experiment.export.sources import DAMAGE, describe_damage
from experiment.export.tables import SessionTables
from experiment.session.messages import (
    Failed,
    Labelled,
    Learn,
    Prepare,
    Ready,
    Reply,
    Request,
    Start,
    ToLabel,
)
from experiment.session.stored import Session
from tracker import GazelabError
from tracker.process import link_to_parent


def _warm_up_pages() -> list[Page]:
    """A first call loads files and libraries, which no real page should wait for."""
    samples = np.column_stack(
        [np.arange(200) * 10.0, np.repeat([50.0, 250], 100), np.full(200, 50)]
    )
    image = Page(["1", "2"], np.array([[0.0, 0, 100, 100], [200, 0, 100, 100]]), 2000, samples)
    pictured = replace(image, scene=ShownScene(Image.linear_gradient("L"), None))
    return [image, pictured, replace(image, words=["a", "b"], lines=np.ones(2))]


class LabellingService:
    def __init__(self, reply: Callable[[Reply], None]) -> None:
        self._reply = reply
        self._scenes: dict[int, Scene] = {}

    def handle(self, request: Request) -> None:
        if isinstance(request, ToLabel):
            self._reply(Labelled(request.name, self._label(self._with_scene(request))))
        elif isinstance(request, Learn):
            if request.truth is not None:
                self._labeller.learn(self._with_scene(request), request.truth)
            self._scenes = {n: s for n, s in self._scenes.items() if n >= (request.scene or 0)}
        elif isinstance(request, Prepare):
            self._scenes[request.number] = request.scene
            self._labeller.prepare(request.scene, request.skips)
        else:
            try:
                self._reply(self._start(request))
            except GazelabError as error:
                self._reply(Failed(str(error)))

    def _label(self, page: Page) -> list[Label]:
        return self._labeller.label(page) if page.has_gaze else []

    def _with_scene(self, request: ToLabel | Learn) -> Page:
        scene = self._scenes.get(request.scene or 0)
        return replace(request.page, scene=scene) if scene else request.page

    def _start(self, start: Start) -> Ready:
        session = Session(start.session)
        began = [event["memories"] for event in session.events("start")]
        models = [load_model(path) for path in session.models]
        self._labeller = Labeller(models, began[0] if began else None, start.use_truth)
        problems = []
        for path in [] if began else start.earlier_sessions:
            try:
                for entry in SessionTables(Session(path)).entries():
                    if entry.usable:
                        self._labeller.learn(entry.page, entry.truth)
            except DAMAGE as error:
                problems.append(describe_damage(path, error))
        for page in _warm_up_pages():
            self._labeller.label(page)
        memories, owed = dict(self._labeller.memories), {}
        for entry in SessionTables(session).entries() if session.pages else ():
            shown = session.course.by_name[entry.row["page"]]
            if not shown.labels and (labels := self._label(entry.page)):
                owed[shown.name] = labels
            if shown.learnt_from:
                self._labeller.learn(entry.page, entry.truth)
        return Ready(memories, problems, owed, self._labeller.reads_scenes)


def main() -> None:
    requests: SimpleQueue[Request | None] = SimpleQueue()
    parent = link_to_parent(requests.put)
    service = LabellingService(parent.send)
    try:
        while (request := requests.get()) is not None:
            service.handle(request)
    finally:
        parent.hang_up()


if __name__ == "__main__":
    main()
