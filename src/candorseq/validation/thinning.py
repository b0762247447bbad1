"""Plant known effects in real noise, by binomial thinning (Gerard 2020). Effects are log2."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from candorseq.arrays import Floats
from candorseq.dataset import Dataset
from candorseq.preprocess import median_of_ratios

LARGE_EFFECTS = (2.0, 3.0)
KNOCK_DOWN = -3.0
WELL_EXPRESSED = 200
UNEVENNESS = 0.35


def thin(
    dataset: Dataset, effects: Floats, rng: np.random.Generator, unevenness: float = 0.0
) -> Dataset:
    """Drop reads at random from the group that is to be lower, and normalise afresh.

    A thinned negative binomial count is negative binomial with the same dispersion.
    The treated samples' responses run evenly from 1 - `unevenness` to 1 + `unevenness` times the
    effect, alike for all genes.
    """
    treated = dataset.design.contrast > 0
    strength = np.zeros(len(treated))
    strength[treated] = 1 + unevenness * np.linspace(-1, 1, treated.sum())
    changes = np.outer(effects, strength)
    counts = rng.binomial(dataset.counts, 2 ** (changes - changes.max(axis=1, keepdims=True)))
    return replace(dataset, counts=counts, size_factors=median_of_ratios(counts.astype(float)))


def dense(genes: int, rng: np.random.Generator) -> Floats:
    """Every gene changes, most of them a little."""
    return 0.4 * rng.standard_t(3, genes)


def sparse(genes: int, rng: np.random.Generator) -> Floats:
    """A tenth of the genes change."""
    return rng.normal(0, 1.5, genes) * (rng.random(genes) < 0.1)


def skewed(genes: int, rng: np.random.Generator) -> Floats:
    """A quarter of the genes change, and four in five of those go up."""
    return rng.gamma(2, 0.5, genes) * rng.choice([1, -1, 0], genes, p=[0.2, 0.05, 0.75])


def two_humped(genes: int, rng: np.random.Generator) -> Floats:
    """Every gene changes, about two-fold."""
    return rng.normal(1, 0.4, genes) * rng.choice([1, -1], genes)


SHAPES: dict[str, Callable[[int, np.random.Generator], Floats]] = {
    "dense": dense,
    "sparse": sparse,
    "skewed": skewed,
    "two-humped": two_humped,
}


def few_large(genes: int, changed: int, rng: np.random.Generator) -> Floats:
    """`changed` of the genes go up or down, four- to eight-fold."""
    effects = np.zeros(genes)
    chosen = rng.choice(genes, changed, replace=False)
    effects[chosen] = rng.uniform(*LARGE_EFFECTS, changed) * rng.choice([1, -1], changed)
    return effects


def knock_down(dataset: Dataset, rng: np.random.Generator) -> Floats:
    """One well-expressed gene falls eight-fold."""
    effects = np.zeros(len(dataset.rows))
    effects[rng.choice(np.flatnonzero(dataset.log_mean >= np.log(WELL_EXPRESSED)))] = KNOCK_DOWN
    return effects
