"""Posterior predictive checks: do counts drawn from the fitted model look like the real ones?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from candorseq.arrays import Floats
from candorseq.dataset import Dataset
from candorseq.parallel import Workers
from candorseq.posterior import draw_genes, split
from candorseq.priors import Priors
from candorseq.settings import Sampling
from candorseq.shared_noise import adjusted

REPLICATES = 200
STATISTICS = ("zeros", "spread", "maximum")
TAIL = 0.025
_COUNTS_PER_CHUNK = 2000


@dataclass(frozen=True, eq=False)
class Predictive:
    """`observed` is genes by statistics, and `replicated` has the replicates as a third axis.

    zeros: the share of a gene's counts that are zero.
    spread: the residual SD of its log2 normalised counts, after the design.
    maximum: the largest of those residuals.
    """

    rows: np.ndarray
    observed: Floats
    replicated: Floats

    def pvalues(self) -> pd.DataFrame:
        """How often a gene's replicate exceeds its data, ties counting half. Small: too much."""
        gaps = np.round(self.replicated - self.observed[..., None], 5)
        return pd.DataFrame((np.sign(gaps).mean(axis=2) + 1) / 2, self.rows, list(STATISTICS))

    def zeros(self, samples: int) -> dict[str, int]:
        """The number of zero counts: `observed`, and the replicates' `low` and `high`."""
        shares = self.summary().to_dict("index")["zeros"]
        return {k: round(shares[k] * len(self.rows) * samples) for k in ("observed", "low", "high")}

    def summary(self) -> pd.DataFrame:
        """Per statistic: its mean over genes, the replicates' 95% range, and the extreme genes."""
        means, pvalues = self.replicated.mean(axis=0), self.pvalues()
        low, expected, high = np.quantile(means, [TAIL, 0.5, 1 - TAIL], axis=1)
        overall = {"observed": self.observed.mean(axis=0), "expected": expected}
        tails = {"too_high": (pvalues < TAIL).mean(), "too_low": (pvalues > 1 - TAIL).mean()}
        return pd.DataFrame(overall | {"low": low, "high": high} | tails, list(STATISTICS))


def posterior_predictive(
    dataset: Dataset, priors: Priors, seed: int, workers: Workers
) -> Predictive:
    """One replicate of each gene's counts from each of `REPLICATES` posterior draws."""
    sampling = Sampling(chains=2, draws=REPLICATES // 2, seed=seed)
    basis = np.linalg.qr(dataset.design.matrix).Q

    def check(chunk: Dataset) -> tuple[Floats, Floats]:
        drawn = draw_genes(chunk, priors, sampling, coefficients=True).values
        drawn = drawn.reshape(len(drawn), -1, REPLICATES).transpose(0, 2, 1)
        exposure = adjusted(chunk, priors.loadings).exposure[:, None]
        size = np.exp(-drawn[..., 1:2])
        mean = np.exp(drawn[..., 2:] @ chunk.design.matrix.T) * exposure
        rng = np.random.default_rng([seed, chunk.rows[0]])
        counts = rng.poisson(np.minimum(rng.gamma(size, mean / size), 1e15))
        observed = _statistics(chunk.counts[:, None], exposure, basis)
        return observed[..., 0], _statistics(counts, exposure, basis)

    chunks = list(split(dataset, max(1, _COUNTS_PER_CHUNK // len(basis))))
    observed, replicated = zip(*Workers(workers.jobs).map(check, chunks), strict=True)
    return Predictive(dataset.rows, np.vstack(observed), np.vstack(replicated))


def _statistics(counts: np.ndarray, exposure: Floats, basis: Floats) -> Floats:
    """From (gene, replicate, sample) to (gene, statistic, replicate)."""
    logs = np.log2(counts / exposure + 0.5)
    residuals = logs - logs @ basis @ basis.T
    spread = np.sqrt((residuals**2).sum(axis=2) / (len(basis) - basis.shape[1]))
    statistics = (counts == 0).mean(axis=2), spread, residuals.max(axis=2)
    return np.stack(statistics, axis=1).astype(np.float32)
