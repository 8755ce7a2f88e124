"""The limits beyond which a page is unusable, as a protocol's [quality] section."""

from classify.quality import Limits
from experiment.settings.base import Settings, key

_USUAL = Limits()


class Quality(Settings):
    """What a page has to reach to be scored, trained on and analysed."""

    max_missing: float = key(
        _USUAL.max_missing, "The share of its samples that never arrived.", ge=0, le=1
    )
    max_eyes_lost: float = key(
        _USUAL.max_eyes_lost, "The share of its samples without gaze.", ge=0, le=1
    )
    max_gap_s: float = key(_USUAL.max_gap_s, "The longest time with no samples.", gt=0)
    max_hidden_s: float = key(_USUAL.max_hidden_s, "How long it may be covered up.", ge=0)
    needs_validation: bool = key(
        _USUAL.needs_validation, "Pages after a failed validation are unusable."
    )
