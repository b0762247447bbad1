"""Learn the shared priors from all genes, by penalised marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize

from candorseq.arrays import Floats
from candorseq.dataset import Dataset
from candorseq.engine.evidence import LOG_DISPERSIONS, marginal_likelihood, tabulate
from candorseq.engine.problem import pose
from candorseq.parallel import Workers
from candorseq.priors import Priors, trend_basis
from candorseq.settings import FixedPriors
from candorseq.shared_noise import SharedNoise, adjusted, learn_shared_noise

KNOTS = 9
# The likelihood takes shared noise at its average size, but along one contrast it is usually
# smaller, and the effects are then shrunk too hard. Chosen on held-out replicates; much more
# would bias the dispersions downward, through the coupling.
WIDENING = 1.15
_CHUNK = 1024

# The parameters: log scale at each knot, log df, coupling, log dispersion at each knot, log SD.
_SCALE, _DF, _COUPLING = slice(0, KNOTS), KNOTS, KNOTS + 1
_TREND, _SD = slice(KNOTS + 2, 2 * KNOTS + 2), 2 * KNOTS + 2
_CENTRE = np.r_[np.full(KNOTS, np.log(0.15)), np.log(3), 0.0, np.full(KNOTS, -3.0), 0.0]
_LOWEST = np.r_[np.full(KNOTS, np.log(0.003)), 0.0, 0.0, np.full(KNOTS, -9.0), np.log(0.3)]
_HIGHEST = np.r_[np.full(KNOTS, 1.5), np.log(30), 1.0, np.full(KNOTS, 3.0), np.log(3)]


@dataclass(frozen=True)
class Form:
    """The parts of the method. The paper takes each out, to show what it does."""

    scale_follows_expression: bool = True
    scale_follows_dispersion: bool = True
    shifted: bool = True
    widened: bool = True


FULL, CONSTANT = Form(), Form(scale_follows_expression=False, scale_follows_dispersion=False)
INDEPENDENT_GENES = Form(shifted=False, widened=False)


def hyperprior() -> tuple[Floats, Floats]:
    """The mean and precision of a weak Normal prior on the parameters.

    Thousands of genes overrule it. With a few dozen it keeps the trends smooth and the SD of the
    log dispersion near 1.
    """
    unit = np.eye(KNOTS)
    slope, bend = np.diff(unit, axis=0), np.diff(unit, 2, axis=0)
    level = unit / KNOTS
    scale = bend.T @ bend / 0.15**2 + slope.T @ slope / 0.25**2 + level / 2**2
    trend = bend.T @ bend / 0.3**2 + level / 5**2
    return _CENTRE, block_diag(scale, 1.0, 1 / 0.5**2, trend, 1 / 0.3**2)


def learn_priors(
    dataset: Dataset, fixed: FixedPriors, workers: Workers, form: Form = FULL
) -> Priors:
    noise = learn_shared_noise(dataset) if form.shifted else SharedNoise()
    priors, _ = most_likely_priors(adjusted(dataset, noise.excess), fixed, workers, form)
    priors = replace(priors, loadings=noise.loadings)
    return priors.rescaled(WIDENING) if form.widened and fixed.prior_scale is None else priors


def most_likely_priors(
    dataset: Dataset, fixed: FixedPriors, workers: Workers, form: Form = FULL
) -> tuple[Priors, float]:
    """With no allowance for shared noise. Also returns the log likelihood, up to a constant."""
    log_mean = dataset.log_mean
    low, high = np.quantile(log_mean, [0.002, 0.998])
    knots = np.linspace(low, max(high, low + 1), KNOTS)
    basis = trend_basis(knots, log_mean)
    centre, precision = hyperprior()

    # Each step of the search takes milliseconds, far less than a round trip to a cluster.
    local = replace(workers, scheduler=None)
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(log_mean), _CHUNK)]
    rows = _unpack(centre, knots).for_genes(log_mean)
    tables = list(local.map(lambda part: tabulate(*pose(dataset.genes(part), rows[part])), chunks))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        rows = _unpack(parameters, knots).for_genes(log_mean)
        pieces = [(table, rows[part]) for table, part in zip(tables, chunks, strict=True)]
        terms = np.vstack(list(local.map(lambda piece: marginal_likelihood(*piece), pieces)))
        value, _, by_df, by_coupling, _, by_sd = terms.sum(axis=0)
        gradient = np.r_[terms[:, 1] @ basis, by_df, by_coupling, terms[:, 4] @ basis, by_sd]
        pull = precision @ (parameters - centre)
        return 0.5 * pull @ (parameters - centre) - value, pull - gradient

    lowest, highest = _bounds(fixed, form)
    start = centre.copy()
    start[_TREND] = _rough_trend(tables, basis, precision[_TREND, _TREND])
    # Searching in units of each parameter's rough standard error takes far fewer steps.
    per_knot, genes = basis.sum(axis=0), len(log_mean)
    information = np.r_[per_knot * 0.3, genes * 0.02, genes * 0.3, per_knot * 0.4, genes * 0.4]
    # Parameters that share a slot are searched as one.
    slots = np.arange(len(centre))
    if not form.scale_follows_expression:
        slots[_SCALE] = 0
    _, first, slots = np.unique(slots, return_index=True, return_inverse=True)
    unit = 1 / np.sqrt(np.bincount(slots, information + np.diag(precision)))

    def scaled_loss(scaled: Floats) -> tuple[float, Floats]:
        value, gradient = loss((scaled * unit)[slots])
        return value, np.bincount(slots, gradient) * unit

    best = minimize(
        scaled_loss,
        np.clip(start, lowest, highest)[first] / unit,
        jac=True,
        method="L-BFGS-B",
        bounds=list(zip(lowest[first] / unit, highest[first] / unit, strict=True)),
        options={"gtol": 0.02, "ftol": 1e-12, "maxcor": 30},
    )
    # Rounding hides last-digit differences between linear algebra libraries and thread counts.
    found = np.clip((best.x * unit).round(5)[slots], lowest, highest)
    penalty = 0.5 * (found - centre) @ precision @ (found - centre)
    return _unpack(found, knots), float(penalty - best.fun)


def _rough_trend(tables: list[Floats], basis: Floats, penalty: Floats) -> Floats:
    """A start for the search: smooth each gene's log dispersion under a vague prior."""
    vague = np.exp(-0.5 * ((LOG_DISPERSIONS + 3) / 2) ** 2)
    weights = np.vstack([table[:, 2] for table in tables]) * vague
    estimates = weights @ LOG_DISPERSIONS / weights.sum(axis=1)
    return np.linalg.solve(basis.T @ basis + penalty, basis.T @ estimates)


def _bounds(fixed: FixedPriors, form: Form) -> tuple[Floats, Floats]:
    lowest, highest = _LOWEST.copy(), _HIGHEST.copy()
    if fixed.prior_scale is not None:
        lowest[_SCALE] = highest[_SCALE] = np.log(fixed.prior_scale)
    if fixed.prior_scale is not None or not form.scale_follows_dispersion:
        highest[_COUPLING] = 0.0
    if fixed.prior_df is not None:
        lowest[_DF] = highest[_DF] = np.log(fixed.prior_df)
    return lowest, highest


def _unpack(parameters: Floats, knots: Floats) -> Priors:
    return Priors(
        knots=tuple(knots.tolist()),
        log_scale_trend=tuple(parameters[_SCALE].tolist()),
        effect_df=float(np.exp(parameters[_DF])),
        effect_coupling=float(parameters[_COUPLING]),
        log_dispersion_trend=tuple(parameters[_TREND].tolist()),
        dispersion_sd=float(np.exp(parameters[_SD])),
    )
