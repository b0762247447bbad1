"""How many planted effects could anyone be sure of? A ceiling for the study of a few changes."""

import numpy as np
import pandas as pd

from candorseq.dataset import Dataset
from candorseq.engine.evidence import LOG_DISPERSIONS, tabulate
from candorseq.engine.problem import pose
from candorseq.posterior import LN2
from candorseq.priors import Priors
from candorseq.shared_noise import adjusted
from candorseq.validation.thinning import LARGE_EFFECTS

SURE = 0.95
_SIZES = 9


def oracle_calls(dataset: Dataset, priors: Priors, changed: int) -> pd.Series:
    """The calls of our model when it is told how many genes changed, and the range of sizes.

    A gene is called, as +1 or -1, if it changed in that direction with probability SURE.
    """
    dataset = adjusted(dataset, priors.loadings)
    table = tabulate(*pose(dataset, priors.for_genes(dataset.log_mean)))
    estimate, variance, area = table[:, 0], table[:, 1], table[:, 2]
    surplus = LOG_DISPERSIONS - priors.dispersion_mean(dataset.log_mean)[:, None]
    weight = area * np.exp(-0.5 * (surplus / priors.dispersion_sd) ** 2) / np.sqrt(variance)

    def likelihood(effects: np.ndarray) -> np.ndarray:
        misfit = (estimate - effects[:, None, None]) ** 2 / variance
        return (weight * np.exp(-0.5 * misfit)).sum(axis=2).mean(axis=0)

    sizes, share = LN2 * np.linspace(*LARGE_EFFECTS, _SIZES), changed / len(dataset.rows)
    up, down = (share / 2 * likelihood(sign * sizes) for sign in (1, -1))
    total = up + down + (1 - share) * likelihood(np.zeros(1))
    return pd.Series((up > SURE * total).astype(int) - (down > SURE * total), dataset.rows)
