"""Refits the network that finds fixations, in about a minute.

It learns from modelled gaze and from the recordings of Larsson, Nyström and Stridh (2013) and
Andersson et al. (2017), labelled by their two experts, GPL-3.0.

    python tools/fit_event_detector.py PATH/TO/expert-events
"""

import sys
from pathlib import Path

from tracker.events.network import SHIPPED
from tracker.events.training.fit import fit
from tracker.events.training.recordings import read_recordings

CREDIT = (
    "Fitted on modelled gaze and on the recordings of Larsson, Nyström and Stridh (2013) and "
    "Andersson et al. (2017), labelled by their two experts, GPL-3.0."
)

if len(sys.argv) != 2:
    sys.exit(__doc__)
recordings = read_recordings(Path(sys.argv[1]))
SHIPPED.write_text(fit(recordings).to_json(CREDIT), encoding="utf-8")
print(f"Fitted on {len(recordings)} recordings; {SHIPPED} has {SHIPPED.stat().st_size} bytes.")
