"""The posterior of stan/lognormal.stan for every gene, by quadrature.

The nuisance coefficients integrate out exactly. A Student-t is a mixture of Normals, so on a grid
of dispersions and mixing variances the effect's posterior is a mixture of Normals too.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr, ndtri

from candorseq.arrays import Floats
from candorseq.calls import with_calls
from candorseq.dataset import Dataset
from candorseq.design import CONTRAST
from candorseq.engine.model import NUISANCE_SD, WIDE_DF, WIDE_SCALE
from candorseq.parallel import Workers
from candorseq.posterior import LN2, split
from candorseq.priors import Priors
from candorseq.settings import CallRule
from candorseq.shared_noise import adjusted

_DISPERSIONS, _VARIANCES = 24, 20
_NEGLIGIBLE = 1e-6
_CHUNK = 128


class _Rotation(NamedTuple):
    """Orthonormal directions that the nuisance terms span, and their prior variance along each."""

    directions: Floats
    variance: Floats


class _Mixture(NamedTuple):
    """Normal components, shaped (gene, dispersion, mixing variance). A gene's weights sum to 1."""

    weight: Floats
    mean: Floats
    variance: Floats


def lognormal_posterior(
    dataset: Dataset, priors: Priors, rule: CallRule, workers: Workers
) -> pd.DataFrame:
    """Estimates, intervals and calls, named as in `sample_posterior`."""
    nuisance = np.delete(dataset.design.matrix, CONTRAST, axis=1)
    directions, lengths, _ = np.linalg.svd(nuisance, full_matrices=False)
    rotation = _Rotation(directions, (NUISANCE_SD * lengths) ** 2)
    task = partial(_fit_chunk, rotation, priors, rule.lfc_threshold * LN2)
    tables = workers.map(task, list(split(adjusted(dataset, priors.loadings), _CHUNK)))
    return with_calls(pd.concat(tables).assign(converged=True), rule)


def _fit_chunk(
    rotation: _Rotation, priors: Priors, threshold: float, chunk: Dataset
) -> pd.DataFrame:
    centre = priors.dispersion_mean(chunk.log_mean)
    low, high = centre - 6 * priors.dispersion_sd, np.maximum(centre + 6 * priors.dispersion_sd, 6)
    # Zoom in on each gene's dispersion, until the grid resolves its posterior.
    for _ in range(4):
        grid = np.linspace(low, high, _DISPERSIONS, axis=1)
        mixture = _mixture(rotation, priors, chunk, grid)
        mass, step = mixture.weight.sum(axis=2), grid[:, 1] - grid[:, 0]
        held = np.where(mass > _NEGLIGIBLE, grid, np.nan)
        low, high = np.nanmin(held, axis=1) - step, np.nanmax(held, axis=1) + step
        if mass.max() < 0.35:
            break
    return pd.DataFrame(_summarise(mixture, threshold), chunk.rows)


def _mixture(rotation: _Rotation, priors: Priors, chunk: Dataset, grid: Floats) -> _Mixture:
    mean_count = chunk.counts.mean(axis=1, keepdims=True).clip(min=0.01)
    noise = (mean_count + np.exp(grid) * mean_count**2) / (mean_count + 0.5) ** 2
    logs = np.log((chunk.counts + 0.5) / chunk.exposure) - chunk.log_mean[:, None]
    contrast = np.broadcast_to(chunk.design.contrast, logs.shape)
    spread = noise[:, :, None] + rotation.variance

    def product(left: Floats, right: Floats) -> Floats:
        """left' C^-1 right, where C is the covariance of the logs given effect and dispersion."""
        along = (left @ rotation.directions) * (right @ rotation.directions)
        across = (left * right).sum(axis=1) - along.sum(axis=1)
        return (along[:, None] / spread).sum(axis=2) + across[:, None] / noise

    error = 1 / product(contrast, contrast)
    estimate = product(contrast, logs) * error
    spare = logs.shape[1] - len(rotation.variance)
    surplus = grid - priors.dispersion_mean(chunk.log_mean)[:, None]
    misfit = product(logs, logs) - estimate**2 / error + (surplus / priors.dispersion_sd) ** 2
    misfit += np.log(spread).sum(axis=2) + spare * np.log(noise) - np.log(error)

    scale = priors.effect_scale(chunk.log_mean)[:, None] * np.exp(priors.effect_coupling * surplus)
    (learned, learned_weight), (wide, wide_weight) = _mixing(priors.effect_df), _mixing(WIDE_DF)
    fixed = np.broadcast_to(WIDE_SCALE**2 * wide, (*grid.shape, _VARIANCES))
    prior = np.concatenate([scale[:, :, None] ** 2 * learned, fixed], axis=2)
    share = np.r_[(1 - priors.wide_weight) * learned_weight, priors.wide_weight * wide_weight]

    estimate, error = estimate[:, :, None], error[:, :, None]
    total = prior + error
    exponent = -0.5 * (misfit[:, :, None] + estimate**2 / total)
    weight = share * np.exp(exponent - exponent.max(axis=(1, 2), keepdims=True)) / np.sqrt(total)
    weight /= weight.sum(axis=(1, 2), keepdims=True)
    return _Mixture(weight, estimate * prior / total, error * prior / total)


def _mixing(df: float) -> tuple[Floats, Floats]:
    """The variances and weights of Normals that add up to a standard Student-t."""
    low, high = np.log(df / chdtri(df, [1e-5, 1 - 1e-6]))
    log_variance = np.linspace(low, high, _VARIANCES)
    weight = np.exp(-0.5 * df * (log_variance + np.exp(-log_variance) - 1))
    return np.exp(log_variance), weight / weight.sum()


def _summarise(mixture: _Mixture, threshold: float) -> dict[str, Floats]:
    kept = mixture.weight > _NEGLIGIBLE
    gene, genes = np.nonzero(kept)[0], len(kept)
    weight, mean, sd = mixture.weight[kept], mixture.mean[kept], np.sqrt(mixture.variance[kept])
    weight = weight / np.bincount(gene, weight)[gene]

    def expected(values: Floats) -> Floats:
        return np.bincount(gene, weight * values).astype(float)

    def below(cut: Floats) -> Floats:
        return expected(ndtr((cut[gene] - mean) / sd)).clip(1e-15, 1 - 1e-15)

    centre = expected(mean)
    spread = np.sqrt(expected(sd**2 + (mean - centre[gene]) ** 2))

    def quantile(probability: float) -> Floats:
        # By Cantelli's inequality, either end of a 95% interval is within this half-bracket.
        step = 3.3 * spread
        middle = centre + np.sign(probability - 0.5) * 3.1 * spread
        for _ in range(5):
            step = step / 2
            middle = middle + np.where(below(middle) < probability, step, -step)
        # A Normal's distribution function is straight on the probit scale.
        left, right = ndtri(below(middle - step)), ndtri(below(middle + step))
        return middle + step * (2 * (ndtri(probability) - left) / (right - left) - 1)

    edge = np.full(genes, threshold)
    return {
        "log2FoldChange": centre / LN2,
        "lfcSE": spread / LN2,
        "lower": quantile(0.025) / LN2,
        "upper": quantile(0.975) / LN2,
        "lfsr": np.minimum(below(edge), 1 - below(-edge)),
    }
