"""The kernels' log density against SciPy's distributions, in the Stan model's own coding."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from candorseq.engine import model
from candorseq.engine.problem import pose, to_coefficients

SHEET = {"c": "ababab", "donor": "112233", "dose": [1, 4, 2, 2, 9, 3]}
PRIOR = model.GenePrior(4.0, 0.2, 3.5, 0.4, -3.0, 0.9, 0.04)


@numba.njit
def kernel_density(layout, counts, offsets, prior, log_dispersion, levels, slopes):
    gene, lanes = model.make_gene(counts, offsets, prior), len(log_dispersion)
    size, scratch, total = np.exp(-log_dispersion), np.empty(lanes), np.zeros(lanes)
    by_group = np.empty_like(levels)
    model.group_log_likelihoods(layout, gene, size, levels, slopes, scratch, by_group)
    model.add_perfect_fit(gene, size, scratch, total)
    model.add_nuisance_prior(gene, levels, slopes, scratch, total)
    model.add_learned_priors(gene.prior, log_dispersion, slopes[-1], scratch, total)
    return total, by_group


def density(dataset, log_dispersion, levels, slopes):
    layout, counts, offsets, priors = pose(dataset, np.array([PRIOR]))
    point = log_dispersion, levels, slopes
    rest, by_group = kernel_density(layout, counts[0], offsets[0], priors[0], *point)
    return rest + by_group.sum(axis=0)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(0, 12) | st.integers(0, 10**6), min_size=6, max_size=6))
def test_density_is_the_model_of_record_up_to_a_constant(dataset_of, counts):
    dataset = dataset_of(counts, SHEET, block="donor", covariate=("dose",))
    rng = np.random.default_rng(sum(counts))
    theta, levels = rng.uniform(-9, 4, 9), rng.normal(np.log1p(np.mean(counts)), 1, (3, 9))
    slopes = rng.normal(0, 1, (2, 9))

    parameters = np.vstack([slopes[1], theta, levels, slopes[0]])
    coefficients = to_coefficients(dataset.design, parameters[None])[0]
    intercept, effect, *nuisance = coefficients
    mean, size = np.exp(dataset.design.matrix @ coefficients), np.exp(-theta)
    scale = PRIOR.effect_scale * np.exp(PRIOR.effect_coupling * (theta - PRIOR.dispersion_mean))
    learned, wide = stats.t.pdf(effect, PRIOR.effect_df, 0, scale), stats.t.pdf(effect, 3, 0, 2)
    expected = (
        stats.nbinom.logpmf(np.array(counts)[:, None], size, size / (size + mean)).sum(axis=0)
        + stats.norm.logpdf(intercept, PRIOR.level_mean, 5)
        + stats.norm.logpdf(nuisance, 0, 5).sum(axis=0)
        + stats.norm.logpdf(theta, PRIOR.dispersion_mean, PRIOR.dispersion_sd)
        + np.log(0.96 * learned + 0.04 * wide)
    )
    ours = density(dataset, theta, levels, slopes)
    assert ours - ours[0] == pytest.approx(expected - expected[0], abs=1e-4, rel=1e-8)


def test_an_absurd_mean_is_never_rewarded(dataset_of):
    dataset = dataset_of([10**6] * 6, SHEET, block="donor")
    levels = np.tile([np.log(1e6), 700.0, 1e4, 1e7], (3, 1))
    sensible, *absurd = density(dataset, np.full(4, -3.0), levels, np.zeros((1, 4)))
    assert max(absurd) < sensible - 1000
