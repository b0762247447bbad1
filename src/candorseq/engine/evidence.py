"""How likely a gene's counts are under given priors, by Laplace's method and quadrature.

This learns the priors and aims the sampler's proposal. The posterior itself never rests on it.
"""

import math
from typing import NamedTuple

import numpy as np

from candorseq.arrays import Floats
from candorseq.engine.compiled import compiled, in_place, inner
from candorseq.engine.laplace import ROUGH, free_modes
from candorseq.engine.model import (
    WIDE_DF,
    WIDE_SCALE,
    Gene,
    Layout,
    dispersion_log_prior,
    effect_precision_root,
    gene_prior,
    make_gene,
)
from candorseq.engine.vecmath import exp

LOG_DISPERSIONS = np.linspace(-10.0, 4.0, 32)
# A Student-t is a mixture of Normals; these are their log variances, in units of its scale.
LOG_VARIANCES = np.arange(-2.0, 12.0)


class Profile(NamedTuple):
    """At each dispersion, a Normal-shaped likelihood of the effect and the log of its area."""

    effect: Floats
    variance: Floats
    log_area: Floats
    deviance: Floats


@inner
def profile(layout: Layout, gene: Gene, log_dispersion: Floats) -> Profile:
    modes = free_modes(layout, gene, log_dispersion, ROUGH)
    variance, log_area = np.empty(len(log_dispersion)), modes.log_evidence
    for lane in range(len(variance)):
        variance[lane] = 1 / modes.curvature.cholesky[-1, -1, lane] ** 2
        log_area[lane] += 0.5 * math.log(variance[lane])
    return Profile(modes.slopes[-1], variance, log_area, modes.deviance)


@inner
def mixing_weights(df: float) -> Floats:
    weights = np.empty(len(LOG_VARIANCES))
    for node, log_variance in enumerate(LOG_VARIANCES):
        weights[node] = math.exp(-0.5 * df * (log_variance + math.exp(-log_variance) - 1))
    total = weights.sum()
    for node in range(len(weights)):
        weights[node] /= total
    return weights


@in_place
def convolve(
    effect: Floats, variance: Floats, scale2: Floats, weights: Floats, out: Floats
) -> None:
    """The density of an estimated effect under a Student-t prior, times root 2 pi.

    The rows of `out` get it, its derivative in log scale, and its sum weighted by each node's
    distance from unit variance, from which the derivative in df follows.
    """
    out.fill(0.0)
    for node, log_variance in enumerate(LOG_VARIANCES):
        weight = weights[node]
        if weight < 1e-12:
            continue
        inflation = exp(log_variance)
        distance = log_variance + 1 / inflation
        for lane in range(len(effect)):
            precision = 1 / (variance[lane] + scale2[lane] * inflation)
            z2 = effect[lane] ** 2 * precision
            density = weight * math.sqrt(precision) * exp(-0.5 * z2)
            out[0, lane] += density
            out[1, lane] += density * (z2 - 1) * scale2[lane] * inflation * precision
            out[2, lane] += density * distance


@inner
def wide_density(effect: Floats, variance: Floats, weight: float) -> Floats:
    """The wide component's share of the density of an estimated effect."""
    out = np.empty((3, len(effect)))
    convolve(effect, variance, np.full(len(effect), WIDE_SCALE**2), mixing_weights(WIDE_DF), out)
    for lane in range(len(effect)):
        out[0, lane] *= weight
    return out[0]


@inner
def dispersion_scores(gene: Gene, fitted: Profile, log_dispersion: Floats) -> Floats:
    """The approximate log posterior of each log dispersion."""
    effect, variance, scores = fitted.effect, fitted.variance, fitted.log_area.copy()
    scale2, learned = np.empty(len(effect)), np.empty((3, len(effect)))
    for lane in range(len(effect)):
        scale2[lane] = 1 / effect_precision_root(gene.prior, log_dispersion[lane]) ** 2
    convolve(effect, variance, scale2, mixing_weights(gene.prior.effect_df), learned)
    wide_weight = gene.prior.wide_weight
    wide = wide_density(effect, variance, wide_weight)
    for lane in range(len(effect)):
        scores[lane] += math.log((1 - wide_weight) * learned[0, lane] + wide[lane])
        scores[lane] += dispersion_log_prior(gene.prior, log_dispersion[lane])
    return scores


@compiled
def deviance_profiles(
    layout: Layout, counts: Floats, offsets: Floats, priors: Floats
) -> tuple[Floats, Floats]:
    """Each gene's deviance at each of LOG_DISPERSIONS, and the log posterior of that dispersion."""
    log_dispersion = LOG_DISPERSIONS.copy()
    shape = len(counts), len(log_dispersion)
    deviances, log_posteriors = np.empty(shape), np.empty(shape)
    for g in range(len(counts)):
        gene = make_gene(counts[g], offsets[g], priors[g])
        fitted = profile(layout, gene, log_dispersion)
        scores = dispersion_scores(gene, fitted, log_dispersion)
        for lane in range(len(scores)):
            deviances[g, lane], log_posteriors[g, lane] = fitted.deviance[lane], scores[lane]
    return deviances, log_posteriors


@compiled
def tabulate(layout: Layout, counts: Floats, offsets: Floats, priors: Floats) -> Floats:
    """All that learning needs of each gene, at LOG_DISPERSIONS. No learned prior enters it."""
    table = np.empty((len(counts), 4, len(LOG_DISPERSIONS)))
    log_dispersion = LOG_DISPERSIONS.copy()
    for g in range(len(counts)):
        gene = make_gene(counts[g], offsets[g], priors[g])
        effect, variance, log_area, _ = profile(layout, gene, log_dispersion)
        wide, highest = wide_density(effect, variance, gene.prior.wide_weight), log_area.max()
        for lane in range(len(effect)):
            table[g, 0, lane], table[g, 1, lane] = effect[lane], variance[lane]
            table[g, 2, lane], table[g, 3, lane] = exp(log_area[lane] - highest), wide[lane]
    return table


@compiled
def marginal_likelihood(table: Floats, priors: Floats) -> Floats:
    """Per gene: the log marginal likelihood, then its derivatives.

    They are in the order of GenePrior's learned fields, and in logs for scales and df.
    """
    lanes = len(LOG_DISPERSIONS)
    out = np.zeros((len(table), 6))
    scale2, learned = np.empty(lanes), np.empty((3, lanes))
    weights, typical_distance = mixing_weights(priors[0, 2]), 0.0
    for node, log_variance in enumerate(LOG_VARIANCES):
        typical_distance += weights[node] * (log_variance + math.exp(-log_variance))
    for g in range(len(table)):
        prior = gene_prior(priors[g])
        for lane in range(lanes):
            scale2[lane] = 1 / effect_precision_root(prior, LOG_DISPERSIONS[lane]) ** 2
        convolve(table[g, 0], table[g, 1], scale2, weights, learned)
        total = by_scale = by_df = by_coupling = by_mean = by_sd = 0.0
        mass = mass_by_mean = mass_by_sd = 0.0
        for lane in range(lanes):
            surplus = LOG_DISPERSIONS[lane] - prior.dispersion_mean
            density = exp(dispersion_log_prior(prior, LOG_DISPERSIONS[lane]))
            pull = surplus * (1 / prior.dispersion_sd**2)
            weight = density * table[g, 2, lane]
            narrow = weight * (1 - prior.wide_weight)
            joint = narrow * learned[0, lane] + weight * table[g, 3, lane]
            total += joint
            by_scale += narrow * learned[1, lane]
            by_df += narrow * (typical_distance * learned[0, lane] - learned[2, lane])
            by_coupling += narrow * learned[1, lane] * surplus
            by_mean += joint * pull
            by_sd += joint * pull * surplus
            mass += density
            mass_by_mean += density * pull
            mass_by_sd += density * pull * surplus
        out[g, 0] = math.log(total / mass)
        out[g, 1] = by_scale / total
        out[g, 2] = 0.5 * prior.effect_df * by_df / total
        out[g, 3] = by_coupling / total
        out[g, 4] = (by_mean - prior.effect_coupling * by_scale) / total - mass_by_mean / mass
        out[g, 5] = by_sd / total - mass_by_sd / mass
    return out
