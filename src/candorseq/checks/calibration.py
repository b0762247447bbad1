"""Does the whole fit recover a known truth, on counts simulated from a run's own priors?"""

import numpy as np
import pandas as pd

from candorseq.arrays import Ints
from candorseq.dataset import Dataset
from candorseq.learning import FULL, Form, learn_priors
from candorseq.parallel import Workers
from candorseq.posterior import sample_posterior
from candorseq.priors import Priors
from candorseq.settings import CallRule, FixedPriors, Sampling
from candorseq.simulate import simulate_like

THIRDS = ("Lowest third", "Middle third", "Highest third")


def recover_truth(
    dataset: Dataset,
    sampled: Ints,
    priors: Priors,
    seed: int,
    workers: Workers,
    form: Form = FULL,
) -> pd.DataFrame:
    """Simulate, learn the priors afresh, and `score` the genes whose rows are `sampled`.

    All genes inform the priors. Their error from a few would swamp that of the posteriors.
    """
    simulated, truth = simulate_like(dataset, priors, seed=seed)
    learned = learn_priors(simulated, FixedPriors(), workers, form)
    kept = np.isin(dataset.rows, sampled)
    posterior = sample_posterior(
        simulated.genes(kept), learned, Sampling(seed=seed), CallRule(), workers
    )
    return score(posterior, truth[kept]).assign(log_mean=dataset.log_mean[kept])


def score(posterior: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    effect, called = truth["log2FoldChange"], posterior["direction"] != 0
    return pd.DataFrame(
        {
            "covered": effect.between(posterior["lower"], posterior["upper"]),
            "called": called,
            "wrong": called & (posterior["direction"] != np.sign(effect)),
            "expected_wrong": posterior["lfsr"] * called,
            "log_dispersion_error": np.log(posterior["dispersion"] / truth["dispersion"]),
        }
    )


def thirds(log_mean: pd.Series) -> pd.Series:
    """Which of THIRDS each gene's expression falls in."""
    return pd.qcut(log_mean.rank(method="first"), 3, labels=THIRDS)


def calibration_table(scores: pd.DataFrame) -> pd.DataFrame:
    """By thirds of expression, and for "All" genes. `dispersion` is estimate over truth."""
    third = thirds(scores["log_mean"])
    parts = {name: scores[third == name] for name in THIRDS} | {"All": scores}
    rows = {
        name: {
            "genes": len(part),
            "coverage": part["covered"].mean(),
            "calls": part["called"].sum(),
            "wrong": part["wrong"].sum(),
            "expected_wrong": part["expected_wrong"].sum(),
            "dispersion": np.exp(part["log_dispersion_error"].mean()),
        }
        for name, part in parts.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")
