"""Labels one participant's pages in order. Live sessions and `predict` both run this."""

from collections.abc import Mapping, Sequence

from classify.models.base import Memory, Model
from classify.page import Label, Page, Truth
from classify.scene import Scene


class Labeller:
    """A page's truth is taken only after its labels are given, and helps later pages only."""

    def __init__(
        self,
        models: Sequence[Model],
        memories: Mapping[str, Memory] | None = None,
        use_truth: bool = True,
    ) -> None:
        self.memories = {model.label: (memories or {}).get(model.label, {}) for model in models}
        self._models = models
        self._use_truth = use_truth

    @property
    def reads_scenes(self) -> bool:
        return any(model.reads_scenes for model in self._models)

    def prepare(self, scene: Scene, skips: Sequence[str] = ()) -> None:
        for model in self._models:
            if model.label not in skips:
                model.prepare(scene)

    def label(self, page: Page) -> list[Label]:
        return [
            label
            for model in self._models_for(page)
            for label in model.predict(page, self.memories[model.label])
        ]

    def learn(self, page: Page, truth: Truth) -> None:
        for model in self._models_for(page):
            memory = self.memories[model.label]
            self.memories[model.label] = model.remember(
                page, truth if self._use_truth else {}, memory
            )

    def _models_for(self, page: Page) -> list[Model]:
        return [model for model in self._models if model.label not in page.skips]
