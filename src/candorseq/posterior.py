"""Sample every gene, in chunks, and keep each one's summary."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from tqdm import tqdm

from candorseq.arrays import Floats
from candorseq.cache import Cache
from candorseq.calls import with_calls
from candorseq.dataset import Dataset
from candorseq.draws import Draws, sample_until_converged
from candorseq.engine.laplace import unshrunk_effects
from candorseq.engine.problem import pose
from candorseq.engine.samplers import fast_samplers
from candorseq.parallel import Workers
from candorseq.priors import Priors
from candorseq.settings import CallRule, Sampling, Settings
from candorseq.shared_noise import adjusted

LN2 = math.log(2)
_CHUNK_GENES = {"fast": 256, "stan": 16}
# Draws are made and summarised this many at a time, which keeps them in the processor's cache.
_BLOCK_DRAWS = 128_000


def draw_genes(
    dataset: Dataset, priors: Priors, sampling: Sampling, *, coefficients: bool = False
) -> Draws:
    """The very draws behind these genes' summaries. A gene's take 128 kB or more: ask for few."""
    dataset = adjusted(dataset, priors.loadings)
    gene_priors = priors.for_genes(dataset.log_mean)
    if sampling.engine == "stan":
        from candorseq.stan.samplers import stan_samplers

        samplers = stan_samplers(dataset, gene_priors, sampling, coefficients)
    else:
        samplers = fast_samplers(dataset, gene_priors, sampling, coefficients)
    return sample_until_converged(samplers, len(dataset.rows))


def sample_posterior(
    dataset: Dataset,
    priors: Priors,
    sampling: Sampling,
    rule: CallRule,
    workers: Workers,
    *,
    label: str = "Sampling",
    checkpoints: Cache | None = None,
) -> pd.DataFrame:
    """One row per gene, indexed by `dataset.rows`. Effects are in log2 units.

    Beside the columns of results.tsv there are `converged`, `direction` (the call as +1, -1 or 0),
    `tries`, `weight_ratio`, `first_rhat`, `first_ess` and `first_divergences`.
    With `checkpoints`, finished chunks survive an interruption.
    """
    chunks = list(split(dataset, _CHUNK_GENES[sampling.engine]))
    task = partial(_summarise_chunk, priors, sampling, rule.lfc_threshold)
    tables = []
    # None shows the bar on a terminal and keeps it out of logs.
    hidden = None if workers.progress else True
    with tqdm(total=len(dataset.rows), desc=label, unit=" genes", disable=hidden) as bar:
        for table in _resumable_map(task, chunks, workers, checkpoints or Cache(None)):
            tables.append(table)
            bar.update(len(table))
    return with_calls(pd.concat(tables), rule)


def cached_posterior(
    dataset: Dataset, priors: Priors, settings: Settings, cache: Cache, workers: Workers, label: str
) -> pd.DataFrame:
    """`sample_posterior`, once for each distinct input. Stan is slow enough to save as it goes."""
    checkpoints = cache if settings.sampling.engine == "stan" else None
    inputs = dataset, priors, settings.sampling, settings.rule, workers
    return cache.call(sample_posterior, *inputs, label=label, checkpoints=checkpoints)


def split(dataset: Dataset, size: int) -> Iterator[Dataset]:
    for start in range(0, len(dataset.rows), size):
        yield dataset.genes(slice(start, start + size))


def _resumable_map(
    task: Callable[[Dataset], pd.DataFrame], chunks: list[Dataset], workers: Workers, saved: Cache
) -> Iterator[pd.DataFrame]:
    # Results are saved here and not where they are made, so workers need no shared disk.
    done = [saved.has(task, chunk) for chunk in chunks]
    fresh = workers.map(task, [chunk for chunk, had in zip(chunks, done, strict=True) if not had])
    try:
        for chunk, had in zip(chunks, done, strict=True):
            yield saved.call(task, chunk) if had else saved.keep(next(fresh), task, chunk)
    finally:
        fresh.close()


def _summarise_chunk(
    priors: Priors, sampling: Sampling, threshold: float, chunk: Dataset
) -> pd.DataFrame:
    block_genes = max(1, _BLOCK_DRAWS // (sampling.chains * sampling.draws))
    blocks = [
        _summarise(draw_genes(block, priors, sampling), threshold * LN2)
        for block in split(chunk, block_genes)
    ]
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    problem = pose(chunk, priors.for_genes(chunk.log_mean))
    mle = unshrunk_effects(*problem, np.log(columns["dispersion"])) / LN2
    return pd.DataFrame({**columns, "mle_log2FoldChange": mle}, index=chunk.rows)


def _summarise(draws: Draws, threshold: float) -> dict[str, np.ndarray]:
    genes, diagnostics = len(draws.values), draws.diagnostics
    effect = draws.values[:, 0].reshape(genes, -1)
    mean = effect.mean(axis=1)
    centred = effect - mean[:, None]
    variance = np.einsum("gd,gd->g", centred, centred) / (effect.shape[1] - 1)

    def share(among: np.ndarray) -> Floats:
        return np.array([np.count_nonzero(row) for row in among]) / effect.shape[1]

    return {
        "log2FoldChange": mean / LN2,
        "lfcSE": np.sqrt(variance) / LN2,
        "lower": diagnostics.lower[:, 0] / LN2,
        "upper": diagnostics.upper[:, 0] / LN2,
        "prob_up": share(effect > 0),
        "lfsr": np.minimum(share(effect <= threshold), share(effect >= -threshold)),
        "dispersion": np.exp(draws.values[:, 1].mean(axis=(1, 2))),
        "rhat": diagnostics.rhat.max(axis=1),
        "ess_bulk": diagnostics.ess_bulk.min(axis=1),
        "ess_tail": diagnostics.ess_tail.min(axis=1),
        "divergences": draws.attempt.divergences,
        "weight_ratio": draws.attempt.weight_ratio,
        "converged": draws.converged,
        "tries": draws.tries,
        "first_rhat": draws.first_rhat,
        "first_ess": draws.first_ess,
        "first_divergences": draws.first_divergences,
    }
