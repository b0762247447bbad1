"""Allow for noise that many genes share, such as cultures that grew at different rates.

Such noise shows in the residuals, and some of it falls along the contrast by chance. Then, across
genes, the residuals predict the estimates. Where most genes are quiet, what they predict is mostly
noise. A broad response can resemble the noise, and then only a part is taken out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import null_space
from scipy.special import chdtri

from candorseq.arrays import Floats
from candorseq.dataset import Dataset
from candorseq.transform import residual_projection

# A response is the typical gene's, in standard errors, beyond what its residuals predict. Noise
# alone gives about 1. Each pair is a range over which one treatment gives way to the next.
# These, the share and the limits were chosen on real replicates.
QUIET_TO_BROAD = 1.4, 1.8
# Replicates differ in how strongly they respond, and under a strong response the slopes show that.
BROAD_TO_STRONG = 3.5, 5.0
# Under a broad response, taking out all that is predicted does more harm than taking out none.
BROAD_SHARE = 0.25
# In units of a gene's least-squares standard error.
LARGEST_QUIET_SHIFT, LARGEST_BROAD_SHIFT = 1.5, 0.5
# The share of genes, the least unusual ones, that are taken to show noise alone.
CORE = 0.6
# Noise that leaves the estimates more spread than this, in standard errors, is taken out before the
# priors are learned. Taking out more would leave less noise than the dispersions expect, and the
# priors would be too narrow.
LARGEST_SPREAD = 1.25
# With fewer genes for each residual degree of freedom, a regression would fit their own effects.
GENES_PER_DEGREE, GENES_PER_DEGREE_FOR_CORE = 25, 100

_BANDS, _PRIOR_DF, _ERROR_DF, _STEPS = 10, 3, 3, 12
_LEAST_VARIANCE = 1e-8


@dataclass(frozen=True)
class SharedNoise:
    """A gene's residuals times `loadings`, a number for each sample, give the shift of its effect.

    `excess` is the part of the loadings that the priors must not take for a response.
    With too few genes there is no `response`.
    """

    loadings: Mapping[str, float] = field(default_factory=dict)
    excess: Mapping[str, float] = field(default_factory=dict)
    response: float | None = None


def learn_shared_noise(dataset: Dataset) -> SharedNoise:
    design, logs = dataset.design, _logs(dataset)
    degrees = design.residual_df
    if len(logs) < GENES_PER_DEGREE * degrees:
        return SharedNoise()
    # Columns of unit length put the residuals and the estimate on one scale.
    directions, length = null_space(design.matrix.T), np.linalg.norm(design.estimator)
    residuals, estimates = logs @ directions, logs @ design.estimator / length
    own, typical = _variances(residuals, dataset.log_mean)
    moderated = (degrees * own + _PRIOR_DF * typical) / (degrees + _PRIOR_DF)
    slopes, response = _robust_slopes(residuals, estimates, moderated)

    def limited(slopes: Floats, largest: float) -> Floats:
        # By the Cauchy-Schwarz inequality, this is the most standard errors that any gene can move.
        reach = np.linalg.norm(slopes) * np.sqrt(degrees)
        return slopes / max(reach / largest, 1.0)

    def loadings(slopes: Floats) -> dict[str, float]:
        # Rounding hides last-digit differences between linear algebra libraries.
        values = (directions @ slopes * length).round(6)
        return dict(zip(design.samples, values.tolist(), strict=True)) if values.any() else {}

    share = np.interp(response, BROAD_TO_STRONG, [BROAD_SHARE, 0])
    broad = limited(share * slopes, LARGEST_BROAD_SHIFT)
    quiet = np.interp(response, QUIET_TO_BROAD, [1, 0])
    if not quiet or len(logs) < GENES_PER_DEGREE_FOR_CORE * degrees:
        return SharedNoise(loadings(broad), {}, response)
    sure = quiet * limited(_core_slopes(residuals, estimates, typical), LARGEST_QUIET_SHIFT)
    excess = sure * _excess_share(estimates, residuals @ sure, moderated)
    return SharedNoise(loadings(sure + (1 - quiet) * broad), loadings(excess), response)


def shifts(dataset: Dataset, loadings: Mapping[str, float]) -> Floats:
    """What is taken out of each gene's effect, in natural-log units."""
    known = np.array([loadings.get(sample, 0.0) for sample in dataset.design.samples])
    # With a donor left out, the others' loadings would pick up the gene's level and its effect.
    return _logs(dataset) @ (residual_projection(dataset.design.matrix) @ known)


def adjusted(dataset: Dataset, loadings: Mapping[str, float]) -> Dataset:
    """The same counts, with each gene's shift in its offsets."""
    if not loadings:
        return dataset
    factors = np.exp(np.outer(shifts(dataset, loadings), dataset.design.contrast))
    return replace(dataset, length_factors=factors * dataset.exposure / dataset.size_factors)


def _logs(dataset: Dataset) -> Floats:
    return np.log((dataset.counts + 0.5) / dataset.exposure)


def _variances(residuals: Floats, log_mean: Floats) -> tuple[Floats, Floats]:
    """Each gene's residual variance, and the median of genes of like expression."""
    own = np.maximum((residuals**2).mean(axis=1), _LEAST_VARIANCE)
    band = np.digitize(log_mean, np.quantile(log_mean, np.arange(1, _BANDS) / _BANDS))
    typical = np.empty_like(own)
    for number in np.unique(band):
        typical[band == number] = np.median(own[band == number])
    return own, typical


def _spread(errors: Floats) -> float:
    """The SD of Normal errors with the same median size."""
    return float(np.sqrt(max(np.median(errors**2) / chdtri(1, 0.5), _LEAST_VARIANCE)))


def _excess_share(estimates: Floats, predicted: Floats, variance: Floats) -> float:
    """The least share of `predicted` that brings the estimates down to LARGEST_SPREAD, or all."""
    shares = np.linspace(0, 1, _STEPS)
    left = (estimates - share * predicted for share in shares)
    spreads = [_spread((values - np.median(values)) / np.sqrt(variance)) for values in left]
    return float(np.interp(-LARGEST_SPREAD, -np.minimum.accumulate(spreads), shares))


def _robust_slopes(residuals: Floats, estimates: Floats, variance: Floats) -> tuple[Floats, float]:
    """Regress with Student-t errors, so that the genes that respond most count least.

    The intercept takes any change that all genes share, which spike-ins can reveal.
    Also returns the errors' typical size, in multiples of a gene's own SD.
    """
    precision_root = 1 / np.sqrt(variance)
    predictors = np.column_stack([residuals, np.ones(len(residuals))]) * precision_root[:, None]
    response, fitted = estimates * precision_root, np.zeros(predictors.shape[1])
    fitted[-1] = np.median(estimates)
    for _ in range(_STEPS):
        errors = response - predictors @ fitted
        spread = _spread(errors)
        weighted = predictors.T / (_ERROR_DF + (errors / spread) ** 2)
        # Duplicated samples leave a direction without any residual, which lstsq passes over.
        fitted = np.linalg.lstsq(weighted @ predictors, weighted @ response)[0]
    return fitted[:-1], spread


def _core_slopes(residuals: Floats, estimates: Floats, typical_variance: Floats) -> Floats:
    """Regress among the CORE genes, found by the steps of the minimum covariance determinant.

    Genes that respond more in some replicates than in others look like a hidden factor, and would
    bend `_robust_slopes` enough to lose much of their effect. While few, they lie outside the core.
    """
    points = np.column_stack([residuals, estimates])
    weights = 1 / typical_variance
    core, scatter = np.ones(len(points), bool), np.eye(points.shape[1])
    for _ in range(_STEPS):
        scaled = (points - np.average(points, 0, weights * core)) * np.sqrt(weights)[:, None]
        distance = (scaled @ np.linalg.pinv(scatter, hermitian=True) * scaled).sum(axis=1)
        core = distance <= np.quantile(distance, CORE)
        scatter = scaled[core].T @ scaled[core]
    return np.linalg.lstsq(scatter[:-1, :-1], scatter[:-1, -1])[0]
