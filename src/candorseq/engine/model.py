"""One gene's log density: the model of stan/negative_binomial.stan, up to a constant.

The intercept and the largest factor are carried as one log level per group of samples, with the
prior that they imply. Given the rest, groups are then all but independent.

Kernels work on many points at once. The last axis of an array runs over these "lanes".
"""

import math
from typing import NamedTuple

import numpy as np

from candorseq.arrays import Floats, Ints
from candorseq.engine.compiled import in_place, inlined, inner
from candorseq.engine.vecmath import EXP_LIMIT, exp, log, log1p, log_ratio

NUISANCE_SD = 5.0
WIDE_DF = 3.0
WIDE_SCALE = 2.0
# Proposals beyond these would overflow, and are rejected; the prior has no mass to speak of there.
LOG_DISPERSION_BOUNDS = (-30.0, 15.0)

NUISANCE_PRECISION = 1 / NUISANCE_SD**2
_WIDE_PEAK = 2 / (math.pi * math.sqrt(WIDE_DF) * WIDE_SCALE)
_STIRLING_FROM = 8


class Layout(NamedTuple):
    """The design. `columns` holds the other terms by row, and the tested contrast last."""

    group: Ints
    groups: int
    columns: Floats


class GenePrior(NamedTuple):
    """A gene's priors. The effect's scale is `effect_scale` at the expected dispersion."""

    level_mean: float
    effect_scale: float
    effect_df: float
    effect_coupling: float
    dispersion_mean: float
    dispersion_sd: float
    wide_weight: float


class Gene(NamedTuple):
    counts: Floats
    log_counts: Floats
    offsets: Floats
    small_count_tally: Floats
    prior: GenePrior


@inlined
def gene_prior(row: Floats) -> GenePrior:
    return GenePrior(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@inner
def make_gene(counts: Floats, offsets: Floats, prior: Floats) -> Gene:
    log_counts = np.zeros(len(counts))
    tally = np.zeros(_STIRLING_FROM)
    for i, count in enumerate(counts):
        log_counts[i] = math.log(max(count, 1.0))
        if count < _STIRLING_FROM:
            tally[int(count)] += 1
    return Gene(counts, log_counts, offsets, tally, gene_prior(prior))


@in_place
def linear_predictor(
    layout: Layout, gene: Gene, sample: int, levels: Floats, slopes: Floats, out: Floats
) -> None:
    group, offset, last = layout.group[sample], gene.offsets[sample], len(slopes) - 1
    contrast = layout.columns[last, sample]
    for lane in range(len(out)):
        out[lane] = offset + levels[group, lane] + contrast * slopes[last, lane]
    for term in range(last):
        value = layout.columns[term, sample]
        if value != 0:
            for lane in range(len(out)):
                out[lane] += value * slopes[term, lane]


@in_place
def group_log_likelihoods(
    layout: Layout,
    gene: Gene,
    size: Floats,
    levels: Floats,
    slopes: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """Each group's log likelihood, less that of a perfect fit. `size` is 1 / dispersion."""
    out.fill(0.0)
    for sample in range(len(gene.counts)):
        linear_predictor(layout, gene, sample, levels, slopes, scratch)
        count, log_count, group = gene.counts[sample], gene.log_counts[sample], layout.group[sample]
        # Short loops keep more lanes in flight than one long one would.
        for lane in range(len(size)):
            log_mean = min(scratch[lane], EXP_LIMIT)
            out[group, lane] += count * (log_mean - log_count)
            scratch[lane] = exp(log_mean)
        for lane in range(len(size)):
            mean, total = scratch[lane], count + size[lane]
            out[group, lane] -= total * log_ratio(mean + size[lane], total, mean - count)


@inlined
def _stirling_series(inverse: float) -> float:
    """What Stirling's formula misses of log gamma(x), given 1 / x, for x of 8 or more."""
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680))))


@inlined
def _stirling_error(x: float) -> float:
    """The same for any positive x, by the recurrence of the gamma function."""
    t = 1 / x
    rising = (1 + t) * (1 + 2 * t) * (1 + 3 * t) * (1 + 4 * t)
    rising *= (1 + 5 * t) * (1 + 6 * t) * (1 + 7 * t)
    return _stirling_series(1 / (x + 8)) + (x + 7.5) * log1p(8 * t) - 8 - log(rising)


@in_place
def add_perfect_fit(gene: Gene, size: Floats, scratch: Floats, out: Floats) -> None:
    """Add the log likelihood of means equal to the counts, which depends on dispersion alone."""
    samples = len(gene.counts)
    nonzero = samples - gene.small_count_tally[0]
    for lane in range(len(size)):
        out[lane] -= nonzero * _stirling_error(size[lane])
    for small in range(1, _STIRLING_FROM):
        times = gene.small_count_tally[small]
        if times:
            for lane in range(len(size)):
                out[lane] += times * _stirling_error(small + size[lane])
    # One log serves a product of 16 variance inflations; more could overflow.
    for start in range(0, samples, 16):
        scratch.fill(1.0)
        for sample in range(start, min(start + 16, samples)):
            count = gene.counts[sample]
            large = 1.0 if count >= _STIRLING_FROM else 0.0
            for lane in range(len(size)):
                inverse = 1 / (count + size[lane])
                scratch[lane] *= size[lane] * inverse
                out[lane] += large * _stirling_series(inverse)
        for lane in range(len(size)):
            out[lane] += 0.5 * log(scratch[lane])


@inlined
def level_coupling(groups: int) -> float:
    """Levels have prior precision (I - coupling 11') / NUISANCE_SD^2 about their common mean."""
    return (groups - 1) / groups**2


@in_place
def add_nuisance_prior(
    gene: Gene, levels: Floats, slopes: Floats, level_sum: Floats, out: Floats
) -> None:
    """Add the log prior of all but the effect and the dispersion. Fills `level_sum` on the way."""
    level_sum.fill(0.0)
    centre, coupling = gene.prior.level_mean, level_coupling(len(levels))
    for group in range(len(levels)):
        for lane in range(len(out)):
            deviation = levels[group, lane] - centre
            level_sum[lane] += deviation
            out[lane] -= 0.5 * NUISANCE_PRECISION * deviation**2
    for lane in range(len(out)):
        out[lane] += 0.5 * NUISANCE_PRECISION * coupling * level_sum[lane] ** 2
    for term in range(len(slopes) - 1):
        for lane in range(len(out)):
            out[lane] -= 0.5 * NUISANCE_PRECISION * slopes[term, lane] ** 2


@inlined
def student_t_peak(df: float) -> float:
    return math.exp(math.lgamma((df + 1) / 2) - math.lgamma(df / 2)) / math.sqrt(df * math.pi)


@inlined
def _log_widening(prior: GenePrior, log_dispersion: float) -> float:
    return prior.effect_coupling * (log_dispersion - prior.dispersion_mean)


@inlined
def effect_precision_root(prior: GenePrior, log_dispersion: float) -> float:
    """One over the scale of the effect's prior, at this dispersion."""
    return exp(-_log_widening(prior, log_dispersion)) * (1 / prior.effect_scale)


@inlined
def dispersion_log_prior(prior: GenePrior, log_dispersion: float) -> float:
    return -0.5 * ((log_dispersion - prior.dispersion_mean) * (1 / prior.dispersion_sd)) ** 2


@in_place
def add_learned_priors(
    prior: GenePrior, log_dispersion: Floats, effect: Floats, scratch: Floats, out: Floats
) -> None:
    """Add the log priors of the effect and the log dispersion."""
    df = prior.effect_df
    peak = (1 - prior.wide_weight) * student_t_peak(df) / prior.effect_scale
    for lane in range(len(out)):
        scratch[lane] = effect[lane] * effect_precision_root(prior, log_dispersion[lane])
    for lane in range(len(out)):
        scratch[lane] = -0.5 * (df + 1) * log1p(scratch[lane] ** 2 * (1 / df))
    for lane in range(len(out)):
        spread = 1 + effect[lane] ** 2 * (1 / (WIDE_DF * WIDE_SCALE**2))
        learned = peak * exp(scratch[lane] - _log_widening(prior, log_dispersion[lane]))
        scratch[lane] = learned + prior.wide_weight * _WIDE_PEAK / spread**2
    for lane in range(len(out)):
        out[lane] += log(scratch[lane]) + dispersion_log_prior(prior, log_dispersion[lane])
