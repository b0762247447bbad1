"""The evidence behind the tiers: the two comparators, and refits with one thing changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from candorseq.cache import Cache
from candorseq.dataset import Dataset
from candorseq.design import Design
from candorseq.errors import InputError
from candorseq.influence import influential_units
from candorseq.parallel import Workers
from candorseq.posterior import cached_posterior
from candorseq.priors import Priors
from candorseq.settings import Settings

SCALE_FACTOR = 3.0
FIXED_SCALE = 0.5
MOST_FOLDS = 8
_KEPT = [
    "log2FoldChange",
    "lfcSE",
    "lower",
    "upper",
    "prob_up",
    "lfsr",
    "svalue",
    "direction",
    "converged",
]


@dataclass(frozen=True, eq=False)
class Audit:
    """All tables are indexed by `Dataset.rows`.

    other_priors: the posterior under the "narrower", "wider" and "fixed" priors.
    folds: the donors (or samples) that are left out together, by the fold's name.
    left_out: the posterior without each fold. A fold that the design can't spare is missing.
    """

    deseq2: pd.DataFrame
    edger: pd.DataFrame
    influence: pd.DataFrame
    other_priors: dict[str, pd.DataFrame]
    folds: dict[str, tuple[str, ...]]
    left_out: dict[str, pd.DataFrame]

    @property
    def every_fold_ran(self) -> bool:
        return len(self.left_out) == len(self.folds)


def other_priors(priors: Priors) -> dict[str, Priors]:
    return {
        "narrower": priors.rescaled(1 / SCALE_FACTOR),
        "wider": priors.rescaled(SCALE_FACTOR),
        "fixed": priors.with_scale(FIXED_SCALE),
    }


def choose_folds(design: Design) -> dict[str, tuple[str, ...]]:
    """One donor to a fold or, if there are many, MOST_FOLDS folds that share them all out.

    Donors are dealt out group by group, so that every fold takes a like part of each group.
    """
    groups = pd.Series(design.comparison.groups).groupby(design.units).agg(lambda g: sorted(set(g)))
    units = sorted(groups.index, key=lambda unit: (groups[unit], unit))
    if len(units) <= MOST_FOLDS:
        return {unit: (unit,) for unit in dict.fromkeys(design.units)}
    return {f"fold {k + 1}": tuple(units[k::MOST_FOLDS]) for k in range(MOST_FOLDS)}


def without_each_fold(dataset: Dataset) -> dict[str, Dataset]:
    """The data without each fold, for those folds that leave enough to answer the question.

    A group must not be cut down to one sample: a call that survives that is no safer for it.
    """
    design, remaining = dataset.design, {}
    for name, units in choose_folds(design).items():
        try:
            rest = dataset.without(design.sheet.index[np.isin(design.units, units)])
        except InputError:
            continue
        if rest.design.comparison.unreplicated == design.comparison.unreplicated:
            remaining[name] = rest
    return remaining


def run_audit(
    dataset: Dataset,
    priors: Priors,
    settings: Settings,
    peers: tuple[pd.DataFrame, pd.DataFrame],
    cache: Cache,
    workers: Workers,
) -> Audit:
    def refit(data: Dataset, prior: Priors, label: str) -> pd.DataFrame:
        return cached_posterior(data, prior, settings, cache, workers, label)[_KEPT]

    return Audit(
        *peers,
        influence=cache.call(influential_units, dataset, priors),
        other_priors={
            name: refit(dataset, prior, f"Refit, {name} prior")
            for name, prior in other_priors(priors).items()
        },
        folds=choose_folds(dataset.design),
        left_out={
            name: refit(data, priors, f"Refit without {name}")
            for name, data in without_each_fold(dataset).items()
        },
    )
