"""The default detector: the network's odds, turned into runs of samples."""

import numpy as np

from tracker.events.features import make_grid
from tracker.events.grouping import lasting
from tracker.events.network import Network, shipped_network
from tracker.events.trace import Ints, Trace, runs

LOG_ODDS = 0.4
SHORTEST_MS = 40.0


def by_network(trace: Trace, network: Network | None = None) -> tuple[Ints, Ints]:
    grid = make_grid(trace)
    log_odds = (network or shipped_network()).log_odds(grid.frames)
    fixating = np.interp(grid.position, np.arange(len(log_odds)), log_odds) > LOG_ODDS
    # At low rates a whole saccade can fall between two samples.
    moving_steps = np.cumsum(log_odds <= LOG_ODDS)[grid.position.astype(np.intp)]
    first, last = runs(fixating, trace.broken | (np.diff(moving_steps) > 0))
    return lasting(trace, first, last, SHORTEST_MS)
