"""The experiments that have replicates to spare, and ways to draw small ones from them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from candorseq import downloads
from candorseq.arrays import Floats
from candorseq.dataset import Dataset
from candorseq.design import Design, build_design
from candorseq.errors import InputError
from candorseq.experiment import Experiment
from candorseq.preprocess import median_of_ratios, prepare
from candorseq.settings import Preprocessing, Question

# Added to a group's summed normalised counts, so that a group of zeros has a finite log.
PSEUDOCOUNT = 0.5
# Six to analyse, and two to judge by.
FEWEST_REPLICATES = 8


@dataclass(frozen=True, eq=False)
class Replicates:
    """`sheet` holds the usable samples, in two conditions. With a block, they are whole pairs."""

    name: str
    experiment: Experiment
    sheet: pd.DataFrame
    question: Question

    def prepared(self, sheet: pd.DataFrame, question: Question) -> Dataset:
        """Filtered and normalised, as if these samples were the whole experiment."""
        return prepare(self.experiment, build_design(sheet, question), Preprocessing())[0]


def from_experiment(name: str, experiment: Experiment, question: Question) -> Replicates:
    """Raises InputError unless every kind of split can be drawn from it."""
    design = build_design(experiment.sheet, question)
    question, sizes = design.question, design.comparison.sizes
    if not design.compared.all() or min(sizes.values()) < FEWEST_REPLICATES:
        raise InputError(f"Give just two groups, of at least {FEWEST_REPLICATES} samples each.")
    sheet = design.sheet.assign(**{question.condition: design.comparison.groups})
    if question.block:
        sheet[question.block] = design.units
        if (pd.crosstab(sheet[question.block], sheet[question.condition]) != 1).any(axis=None):
            raise InputError(f"Each {question.block} needs exactly one sample in each group.")
    return Replicates(name, experiment, sheet, question)


def yeast() -> Replicates:
    experiment = downloads.yeast_snf2()
    usable = experiment.sheet.query("bad == 'false'")
    return Replicates("yeast", experiment, usable, Question("condition", "WT"))


def pdc() -> Replicates:
    experiment = downloads.pdc_rhinovirus()
    plain = "bad == 'false' and il5 != 'EOS.supp' and virus_detail != 'newHRV'"
    pairs = experiment.sheet.query(plain).groupby("donor").filter(lambda donor: len(donor) == 2)
    return Replicates("pDC", experiment, pairs, Question("virus", "none", block="donor"))


def liver() -> Replicates:
    """Bile duct ligation against sham surgery."""
    return _rats("liver", "Sham", "BDL")


def sorafenib() -> Replicates:
    """The ligated rats' liver, with the drug against without."""
    return _rats("sorafenib", "BDL", "BDL_Sora")


def _rats(name: str, reference: str, treatment: str) -> Replicates:
    experiment = downloads.rat_liver()
    sheet = experiment.sheet[experiment.sheet["group"].isin([reference, treatment])]
    return Replicates(name, experiment, sheet, Question("group", reference))


def held_out_split(
    source: Replicates, size: int, rng: np.random.Generator
) -> tuple[Dataset, pd.DataFrame]:
    """`size` samples per group, and what all the other samples say about the same genes."""
    sheet, question = source.sheet, source.question
    if question.block:
        donors = sheet[question.block]
        chosen = donors.isin(rng.choice(donors.unique(), size, replace=False)).to_numpy()
    else:
        groups = sheet.groupby(question.condition).groups.values()
        names = [name for group in groups for name in rng.choice(group, size, replace=False)]
        chosen = sheet.index.isin(names)
    dataset = source.prepared(sheet[chosen], question)
    rest = build_design(sheet[~chosen], question)
    counts = source.experiment.counts[rest.samples].to_numpy(float)[dataset.rows]
    return dataset, plain_estimate(counts / median_of_ratios(counts), rest).set_axis(dataset.rows)


def plain_estimate(normalised: Floats, design: Design) -> pd.DataFrame:
    """The log2 ratio of the group means (`truth`), and its jackknife standard error (`truth_se`).

    It has no prior, dispersion or weights, and so borrows nothing from any method that it judges.
    """
    treated, units = design.contrast > 0, np.array(design.units)

    def log_ratio(kept: np.ndarray) -> Floats:
        high, low = (
            (normalised[:, group].sum(axis=1) + PSEUDOCOUNT) / group.sum()
            for group in (kept & treated, kept & ~treated)
        )
        return np.log2(high / low)

    without = np.array([log_ratio(units != unit) for unit in np.unique(units)])
    error = np.sqrt((len(without) - 1) * without.var(axis=0))
    return pd.DataFrame({"truth": log_ratio(np.ones_like(treated)), "truth_se": error})


def null_split(source: Replicates, size: int, condition: int, rng: np.random.Generator) -> Dataset:
    """Two random groups from within condition 0 or 1. No sample has a partner there: no block."""
    labels = source.sheet[source.question.condition]
    pool = source.sheet.index[labels == sorted(set(labels))[condition]]
    chosen = rng.choice(pool, 2 * size, replace=False)
    sheet = pd.DataFrame({"group": ["a"] * size + ["b"] * size}, index=chosen)
    return source.prepared(sheet, Question("group", "a"))


def some_genes(dataset: Dataset, count: int, rng: np.random.Generator) -> Dataset:
    """A random subset. Every method must keep the size factors of all genes."""
    if count >= len(dataset.rows):
        return dataset
    positions = np.sort(rng.choice(len(dataset.rows), count, replace=False))
    return replace(dataset.genes(positions), factors_chosen=True)
