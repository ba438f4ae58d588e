"""An upper confidence bound on a mean or a ratio, for any distribution and any number of draws.

To test a value, bet on each draw that the truth is lower. If the value is true the bets are fair,
so by Markov's inequality they multiply the stake by 1 / chance with at most that chance
(Waudby-Smith and Ramdas, 2024). The bound is the least value against which they win that much.
"""

import numpy as np
from scipy.optimize import brentq

from larp.arrays import Floats

# No one size of bet suits all data, so the stake is split among these, which no data may choose.
_BETS = 2 ** -np.arange(0.1, 10, 0.5)


def upper_bound(
    values: Floats, chance: float, *, sizes: Floats | float = 1, highest: float = 1
) -> float:
    """Bound Σ E[values] / Σ E[sizes] over independent draws, failing with at most this `chance`.

    The ratio must lie in [−1, 1] and the sizes in (0, 1], and no draw may be able to exceed
    `highest` times its size, whether or not such a draw was seen.
    """

    def log_winnings(ratio: float) -> float:
        """Relative to 1 / chance. A bet that one draw could bankrupt is given up."""
        bets = _BETS[_BETS * (highest - ratio) < 1]
        each = np.log1p(np.outer(bets, ratio * sizes - values)).sum(axis=1)
        return float(np.logaddexp.reduce(each, initial=-1e9) + np.log(chance / len(_BETS)))

    if log_winnings(1) <= 0:
        return 1.0
    return float(brentq(log_winnings, -1, 1, xtol=1e-7))
