"""The small experiments that every method is given, each with what is known of its truth."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from candorseq.arrays import Floats
from candorseq.dataset import Dataset
from candorseq.settings import Preprocessing
from candorseq.validation import thinning
from candorseq.validation.replicates import Replicates, held_out_split, null_split, some_genes


@dataclass(frozen=True)
class Plan:
    """How much is run. Splits are counted per data set and per size, shape or number changed.

    No default of the method was chosen on the splits that this plan draws.
    Where few genes change or none, a split keeps every gene: an FDR's cut depends on their number.
    """

    seed: int = 2030
    sizes: tuple[int, ...] = (2, 3, 4, 6)
    held_out_splits: int = 16
    held_out_genes: int = 1000
    null_size: int = 3
    null_splits: int = 20
    thinned_splits: int = 8
    thinned_genes: int = 600
    minority_splits: int = 16
    changed: tuple[int, ...] = (1, 5, 20, 50)
    few_splits: int = 4

    def rng(self, *labels: object) -> np.random.Generator:
        """A stream of its own for each split, so that running more leaves the others alone."""
        return np.random.default_rng([self.seed, *(zlib.crc32(str(x).encode()) for x in labels)])


@dataclass(frozen=True, eq=False)
class Trial:
    """`truth` has the log2 `truth` and its `truth_se`, indexed by `dataset.rows`.

    `setting` is what varies within a study: the group size, the effects' shape or their number.
    """

    data: str
    setting: int | str
    split: int
    dataset: Dataset
    truth: pd.DataFrame


def held_out(source: Replicates, plan: Plan) -> Iterator[Trial]:
    for split in range(plan.held_out_splits):
        for size in plan.sizes:
            rng = plan.rng(source.name, "held-out", size, split)
            dataset, truth = held_out_split(source, size, rng)
            dataset = some_genes(dataset, plan.held_out_genes, rng)
            yield Trial(source.name, size, split, dataset, truth.loc[dataset.rows])


def null(source: Replicates, plan: Plan) -> Iterator[Trial]:
    for split in range(plan.null_splits):
        dataset, _ = _null(source, plan, "null", split)
        yield Trial(
            source.name, "null", split, dataset, _known(dataset, np.zeros(len(dataset.rows)))
        )


def thinned(source: Replicates, plan: Plan) -> Iterator[Trial]:
    for split in range(plan.thinned_splits):
        for name, shape in thinning.SHAPES.items():
            dataset, rng = _null(source, plan, name, split)
            kept = some_genes(dataset, plan.thinned_genes, rng)
            effects = shape(len(dataset.rows), rng)
            yield Trial(source.name, name, split, *_planted(dataset, kept, effects, rng))


def minority(source: Replicates, plan: Plan) -> Iterator[Trial]:
    """A tenth of the genes respond: alike in each treated sample, or more in some than others."""
    for split in range(plan.minority_splits):
        for name, unevenness in {"even": 0.0, "uneven": thinning.UNEVENNESS}.items():
            dataset, rng = _null(source, plan, "a minority", split)
            kept = some_genes(dataset, plan.held_out_genes, rng)
            effects = thinning.sparse(len(dataset.rows), rng)
            planted = _planted(dataset, kept, effects, rng, unevenness)
            yield Trial(source.name, name, split, *planted)


def few_changed(source: Replicates, plan: Plan) -> Iterator[Trial]:
    for split in range(plan.few_splits):
        for changed in plan.changed:
            dataset, rng = _null(source, plan, f"{changed} changed", split)
            effects = thinning.few_large(len(dataset.rows), changed, rng)
            yield Trial(source.name, changed, split, *_planted(dataset, dataset, effects, rng))


def knocked_down(source: Replicates, plan: Plan) -> Iterator[Trial]:
    """The null splits again, with one gene knocked down."""
    for split in range(plan.null_splits):
        dataset, rng = _null(source, plan, "null", split)
        effects = thinning.knock_down(dataset, rng)
        yield Trial(source.name, "knock-down", split, *_planted(dataset, dataset, effects, rng))


def _null(
    source: Replicates, plan: Plan, study: str, split: int
) -> tuple[Dataset, np.random.Generator]:
    rng = plan.rng(source.name, study, split)
    return null_split(source, plan.null_size, split % 2, rng), rng


def _planted(
    dataset: Dataset,
    kept: Dataset,
    effects: Floats,
    rng: np.random.Generator,
    unevenness: float = 0.0,
) -> tuple[Dataset, pd.DataFrame]:
    """Thin all genes, so that the size factors feel the effects, and then keep the subset."""
    changed = thinning.thin(dataset, effects, rng, unevenness)
    changed = replace(changed, factors_chosen=kept.factors_chosen)
    counted = changed.counts.sum(axis=1) >= Preprocessing().min_count
    chosen = np.isin(dataset.rows, kept.rows) & counted
    return changed.genes(chosen), _known(dataset, effects)[chosen]


def _known(dataset: Dataset, effects: Floats) -> pd.DataFrame:
    return pd.DataFrame({"truth": effects, "truth_se": 0.0}, index=dataset.rows)
