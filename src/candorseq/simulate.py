"""Counts with known truth, drawn from the model."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from candorseq.arrays import Floats
from candorseq.dataset import Dataset
from candorseq.design import CONTRAST, build_design
from candorseq.engine.model import WIDE_DF, WIDE_SCALE
from candorseq.priors import Priors
from candorseq.settings import Question

# Heavy-tailed effects, and dispersions like those of cell lines.
DEFAULT_PRIORS = Priors(
    knots=(1.0, 4.0, 7.0),
    log_scale_trend=(math.log(0.2),) * 3,
    effect_df=3.0,
    effect_coupling=0.4,
    log_dispersion_trend=(-2.0, -3.3, -4.0),
    dispersion_sd=0.8,
    wide_weight=0.01,
)
# The model's own Normal(0, 5) for donors is vague on purpose, and no experiment looks like it.
NUISANCE_SD = 0.3
# The Student-t's rare draws beyond a 20,000-fold change would only overflow.
_LARGEST_EFFECT = 10.0


@dataclass(frozen=True, eq=False)
class Simulated:
    """An experiment for `candorseq.fit(counts, samples, **options)`, and the truth behind it.

    `truth` has `log2FoldChange` and `dispersion`, in the order of `counts`. `dataset` holds the
    same counts, unfiltered and with the true size factors.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    truth: pd.DataFrame
    dataset: Dataset

    @property
    def options(self) -> dict[str, str]:
        block = self.dataset.design.question.block
        return {"condition": "condition", "reference": "control"} | (
            {"block": block} if block else {}
        )


def draw_truth(priors: Priors, log_mean: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """A `log2FoldChange` and a `dispersion` from the priors, for genes with these mean counts."""
    genes = len(log_mean)
    surplus = rng.normal(0, priors.dispersion_sd, genes)
    scale = priors.effect_scale(log_mean) * np.exp(priors.effect_coupling * surplus)
    learned = scale * rng.standard_t(priors.effect_df, genes)
    wide = WIDE_SCALE * rng.standard_t(WIDE_DF, genes)
    effect = np.where(rng.random(genes) < priors.wide_weight, wide, learned)
    return pd.DataFrame(
        {
            "log2FoldChange": effect.clip(-_LARGEST_EFFECT, _LARGEST_EFFECT) / math.log(2),
            "dispersion": np.exp(priors.dispersion_mean(log_mean) + surplus),
        }
    )


def simulate_like(
    dataset: Dataset,
    priors: Priors = DEFAULT_PRIORS,
    *,
    seed: int = 1,
    means: Floats | None = None,
    effects: Floats | None = None,
    nuisance_sd: float = NUISANCE_SD,
) -> tuple[Dataset, pd.DataFrame]:
    """New counts for the same genes, design and size factors, and the truth by `dataset.rows`.

    Each gene keeps its mean normalised count in expectation, unless `means` gives others.
    `effects`, in log2 units, replace those of the prior. The coefficients of donors and other
    terms are Normal with SD `nuisance_sd`.
    """
    rng, design = np.random.default_rng(seed), dataset.design
    log_mean = dataset.log_mean if means is None else np.log(means)
    truth = draw_truth(priors, log_mean, rng).set_axis(dataset.rows)
    if effects is not None:
        truth = truth.assign(log2FoldChange=np.asarray(effects, float))

    coefficients = rng.normal(0, nuisance_sd, (len(truth), design.matrix.shape[1]))
    coefficients[:, CONTRAST] = truth["log2FoldChange"] * math.log(2)
    shape = np.exp(coefficients @ design.matrix.T)
    shape /= shape[:, design.compared].mean(axis=1, keepdims=True)
    expected = np.exp(log_mean)[:, None] * shape * dataset.exposure
    dispersion = truth["dispersion"].to_numpy()[:, None]
    counts = rng.poisson(rng.gamma(1 / dispersion, expected * dispersion))
    return replace(dataset, counts=counts), truth


def simulate_experiment(
    genes: int,
    replicates: int,
    *,
    paired: bool = True,
    priors: Priors = DEFAULT_PRIORS,
    seed: int = 1,
    means: Floats | None = None,
    effects: Floats | None = None,
    nuisance_sd: float = NUISANCE_SD,
) -> Simulated:
    """Control against treated, with `replicates` of each, as pairs from donors or unpaired.

    Without `means`, mean counts are log-normal about 200. Depths differ about two-fold.
    """
    rng = np.random.default_rng([seed, genes, replicates])
    numbers, conditions = np.divmod(np.arange(2 * replicates), 2)
    sheet = pd.DataFrame({"condition": np.array(["control", "treated"])[conditions]})
    if paired:
        sheet["donor"] = [f"d{number + 1}" for number in numbers]
    names = [f"{label}{n + 1}" for label, n in zip(sheet["condition"], numbers, strict=True)]
    sheet.index = pd.Index(names, name="sample")
    question = Question("condition", "control", block="donor" if paired else None)

    log_depth = rng.uniform(-0.35, 0.35, len(sheet))
    empty = Dataset(
        np.arange(genes),
        np.zeros((genes, len(sheet)), np.int64),
        np.exp(log_depth - log_depth.mean()),
        build_design(sheet, question),
    )
    means = rng.lognormal(math.log(200), 1.6, genes) if means is None else means
    dataset, truth = simulate_like(
        empty, priors, seed=seed, means=means, effects=effects, nuisance_sd=nuisance_sd
    )
    ids = pd.Index([f"gene{row + 1}" for row in range(genes)], name="gene_id")
    return Simulated(pd.DataFrame(dataset.counts, ids, names), sheet, truth.set_axis(ids), dataset)
