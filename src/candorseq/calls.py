"""From posterior summaries to calls."""

import numpy as np
import pandas as pd

from candorseq.arrays import Floats
from candorseq.settings import CallRule


def svalues(lfsr: Floats) -> Floats:
    """The mean local false sign rate among genes at least as certain as each (Stephens 2017)."""
    ordered = np.sort(lfsr)
    running_mean = np.cumsum(ordered) / np.arange(1, len(ordered) + 1)
    return running_mean[np.searchsorted(ordered, lfsr, side="right") - 1]


def anything_changed(lfsr: Floats, rule: CallRule) -> bool:
    """Whether one of these converged genes is sure enough for any to be called."""
    return bool((lfsr <= rule.surest_lfsr).any())


def with_calls(summary: pd.DataFrame, rule: CallRule) -> pd.DataFrame:
    """Add `svalue`, and `direction`: +1 or -1 for a call, else 0.

    Unconverged genes get no call and no s-value, and don't lower the s-values of others.
    """
    trusted, lfsr = summary["converged"].to_numpy(), summary["lfsr"].to_numpy()
    svalue = np.full(len(summary), np.nan)
    svalue[trusted] = svalues(lfsr[trusted])
    above = summary["lower"].to_numpy() > rule.lfc_threshold
    below = summary["upper"].to_numpy() < -rule.lfc_threshold
    large = summary["log2FoldChange"].abs().to_numpy() >= rule.lfc_threshold + 1
    sure = (svalue <= rule.svalue) & (large | (lfsr <= rule.small_lfsr))
    direction = (above.astype(int) - below) * (sure & anything_changed(lfsr[trusted], rule))
    return summary.assign(svalue=svalue, direction=direction)
