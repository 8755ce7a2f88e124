"""The default detector: the network's odds, turned into runs of samples."""

import numpy as np

from tracker.events.features import make_grid
from tracker.events.grouping import lasting, means
from tracker.events.network import Network, shipped_network
from tracker.events.trace import Ints, Mask, Trace, runs

LOG_ODDS = 0.2
SHORTEST_MS = 40.0
JUMP_DEG = 0.5
JUMP_OVER_NOISE = 5.0
JUMP_CONTEXT_MS = 60.0


def by_network(trace: Trace, network: Network | None = None) -> tuple[Ints, Ints]:
    grid = make_grid(trace)
    log_odds = (network or shipped_network()).log_odds(grid.frames)
    fixating = np.interp(grid.position, np.arange(len(log_odds)), log_odds) > LOG_ODDS
    # At low rates a whole saccade can fall between two samples.
    moving_steps = np.cumsum(log_odds <= LOG_ODDS)[grid.position.astype(np.intp)]
    cut = trace.broken | (np.diff(moving_steps) > 0) | _jumps(trace)
    return lasting(trace, *runs(fixating, cut), SHORTEST_MS)


def _jumps(trace: Trace) -> Mask:
    """Where gaze moves for good from one sample to the next, as a mouse or a filter makes it.

    The network looks for time spent in flight, and such a jump has none.
    """
    least_px = JUMP_DEG * trace.px_per_deg
    step_px = np.sqrt(np.diff(trace.x_px) ** 2 + np.diff(trace.y_px) ** 2)
    at = np.flatnonzero(step_px > least_px)
    reach = max(min(round(JUMP_CONTEXT_MS / trace.interval_ms), len(step_px)), 4)
    first, last = np.maximum(at - reach, 0), np.minimum(at + reach, len(step_px) - 1)
    noise_px = means(step_px, first, last) - step_px[at] / (last + 1 - first)
    shift_px = np.hypot(
        *(means(p, at + 1, last + 1) - means(p, first, at) for p in (trace.x_px, trace.y_px))
    )
    jumps = np.zeros(len(step_px), bool)
    jumps[at] = np.minimum(step_px[at], shift_px) > np.maximum(least_px, JUMP_OVER_NOISE * noise_px)
    return jumps
