"""Sample the shared priors together with the genes, in Stan, to see what fixing them costs."""

import tempfile
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from candorseq.dataset import Dataset
from candorseq.design import CONTRAST
from candorseq.engine.diagnostics import diagnose
from candorseq.posterior import LN2
from candorseq.priors import Priors
from candorseq.shared_noise import adjusted
from candorseq.stan.toolchain import model

CHAINS, WARMUP, DRAWS = 4, 150, 600
SHARED = ("scale_shift", "log_df", "coupling", "dispersion_shift", "log_dispersion_sd")


@dataclass(frozen=True, eq=False)
class JointFit:
    """`genes` is like a posterior table. `shared` has a row for each of SHARED."""

    genes: pd.DataFrame
    shared: pd.DataFrame
    divergences: int

    def at_its_mean(self, priors: Priors) -> Priors:
        """`priors`, moved to the posterior mean of the shared parameters."""
        scale_shift, log_df, coupling, dispersion_shift, log_sd = self.shared["mean"].tolist()
        return replace(
            priors.rescaled(np.exp(scale_shift)),
            effect_df=float(np.exp(log_df)),
            effect_coupling=coupling,
            log_dispersion_trend=tuple(v + dispersion_shift for v in priors.log_dispersion_trend),
            dispersion_sd=float(np.exp(log_sd)),
        )


def fit_jointly(
    dataset: Dataset, priors: Priors, seed: int, draws: int = DRAWS, *, cores: int = 1
) -> JointFit:
    """Run stan/hierarchical.stan. Of `priors`, it learns all that is in SHARED anew."""
    with tempfile.TemporaryDirectory() as folder:
        # The coordinates are close to standard Normal, so only the step size needs tuning.
        fit = model("hierarchical").sample(
            joint_data(dataset, priors),
            chains=CHAINS,
            parallel_chains=cores,
            force_one_process_per_chain=False,
            iter_warmup=WARMUP,
            iter_sampling=draws,
            metric="unit_e",
            step_size=0.1,
            adapt_delta=0.85,
            inits=1.0,
            seed=seed,
            output_dir=folder,
            show_progress=False,
        )
        values, names = fit.draws().T, pd.Index(fit.column_names)

    def summarise(chosen: np.ndarray) -> pd.DataFrame:
        checks = diagnose(chosen)
        moments = {"mean": chosen.mean(axis=(1, 2)), "sd": chosen.std(axis=(1, 2), ddof=1)}
        return pd.DataFrame(moments | checks._asdict())

    genes = summarise(values[names.str.startswith("effect[")] / LN2).set_axis(dataset.rows)
    return JointFit(
        genes.rename(columns={"mean": "log2FoldChange", "sd": "lfcSE"}),
        summarise(values[names.get_indexer(pd.Index(SHARED))]).set_axis(list(SHARED)),
        int(values[names.get_loc("divergent__")].sum()),
    )


def joint_data(dataset: Dataset, priors: Priors) -> dict[str, Any]:
    """The data block of stan/hierarchical.stan."""
    dataset = adjusted(dataset, priors.loadings)
    matrix, log_mean, counts = dataset.design.matrix, dataset.log_mean, dataset.counts
    logs = np.log((counts + 0.5) / dataset.exposure)
    return {
        "G": len(counts),
        "N": len(matrix),
        "K": matrix.shape[1] - CONTRAST - 1,
        "y": counts.T.ravel(),
        "log_exposure": np.log(dataset.exposure),
        "X": matrix,
        "level_mean": log_mean,
        "effect_scale": priors.effect_scale(log_mean),
        "dispersion_mean": priors.dispersion_mean(log_mean),
        "wide_weight": priors.wide_weight,
        "estimate": logs @ np.linalg.pinv(matrix).T,
        "count_noise": (1 / (counts + 0.5)).mean(axis=1),
    }
