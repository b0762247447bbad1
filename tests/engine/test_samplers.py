"""Both samplers against the posterior integrated by brute force."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, softmax

from candorseq.draws import MAX_WEIGHT_RATIO, sample_until_converged
from candorseq.engine import samplers
from candorseq.engine.samplers import fast_samplers
from candorseq.posterior import draw_genes
from candorseq.priors import Priors
from candorseq.settings import Sampling

LONG = Sampling(draws=20_000)
ORDINARY = Priors((0.0, 1.0), (np.log(0.2),) * 2, 3.0, 0.4, (-3.0, -3.0), 1.0)
COLLAPSED = Priors((0.0, 1.0), (np.log(0.01),) * 2, 8.0, 0.0, (-3.5, -3.5), 1.0)
CASES = {
    "ordinary": ([95, 120, 83, 160, 210, 149], ORDINARY),
    "sparse": ([0, 3, 0, 5, 1, 4], ORDINARY),
    "one group all zero": ([0, 0, 0, 150, 320, 210], ORDINARY),
    "very dispersed": ([5, 0, 0, 0, 500, 0], ORDINARY),
    "two modes": ([400, 520, 450, 160, 210, 130], COLLAPSED),
}


def integrate(counts, prior):
    """Grids of the effect and the log dispersion, each with its marginal probabilities."""
    centre, scale, df, coupling, dispersion_mean, dispersion_sd, wide = prior
    u = np.linspace(-8.5, 8.5, 681)
    effect, theta = 0.02 * np.sinh(u), np.linspace(-9, 5, 57)
    # The treated group's level is well determined even where the intercept is not.
    treated = np.log(np.mean(counts[3:])) + np.linspace(-5, 5, 251)
    b, t, level = np.ix_(effect, theta, treated)
    size, log_density = np.exp(-t), np.zeros((b.size, t.size, level.size))
    for y, log_mean in ((np.array(counts[:3]), level - b), (np.array(counts[3:]), level)):
        log_density += sum(gammaln(each + size) - gammaln(size) for each in y)
        log_density += y.sum() * (log_mean + t) - (y.sum() + 3 * size) * np.logaddexp(
            0, log_mean + t
        )
    learned = stats.t.pdf(b, df, 0, scale * np.exp(coupling * (t - dispersion_mean)))
    log_density += np.log(
        ((1 - wide) * learned + wide * stats.t.pdf(b, 3, 0, 2)) * np.cosh(u)[:, None, None]
    )
    log_density += stats.norm.logpdf(level - b / 2, centre, 5)
    mass = softmax(log_density + stats.norm.logpdf(t, dispersion_mean, dispersion_sd))
    return (effect, mass.sum(axis=(1, 2))), (theta, mass.sum(axis=(0, 2)))


@pytest.mark.parametrize("case", CASES)
def test_both_samplers_match_numerical_integration(dataset_of, case):
    counts, priors = CASES[case]
    dataset = dataset_of(counts, {"c": "aaabbb"})
    gene_priors = priors.for_genes(dataset.log_mean)
    exact = integrate(counts, gene_priors[0])
    if case == "two modes":
        assert 0.1 < exact[0][1][np.abs(exact[0][0]) < 0.1].sum() < 0.9

    for sampler in fast_samplers(dataset, gene_priors, LONG, False)[:2]:
        for draws, (grid, mass) in zip(sampler(np.arange(1)).values[0], exact, strict=True):
            mean = grid @ mass
            sd = np.sqrt((grid - mean) ** 2 @ mass)
            assert draws.mean() == pytest.approx(mean, abs=0.025 * sd)
            assert draws.std() == pytest.approx(sd, rel=0.03)
            below = np.searchsorted(np.sort(draws, axis=None), (grid[1:] + grid[:-1]) / 2)
            assert below / draws.size == pytest.approx(mass.cumsum()[:-1], abs=0.012)


def test_the_samplers_agree_on_every_coefficient_of_a_rich_design(dataset_of):
    sheet = {"c": "abzabzabzabz", "donor": "111222333444", "dose": range(12)}
    counts = [
        [9, 30, 2, 0, 0, 0, 14, 55, 1, 3, 8, 0],
        [90, 300, 0, 70, 150, 0, 99, 250, 0, 60, 170, 0],
    ]
    sheet["dose"] = [value**2 % 7 for value in sheet["dose"]]
    dataset = dataset_of(counts, sheet, treatment="b", block="donor", covariate=("dose",))
    tries = fast_samplers(dataset, ORDINARY.for_genes(dataset.log_mean), LONG, True)
    joint, swept = (sampler(np.arange(2)).values for sampler in tries[:2])
    sd = swept.std(axis=(2, 3))
    assert np.abs((joint - swept).mean(axis=(2, 3)) / sd).max() < 0.07
    assert joint.std(axis=(2, 3)) == pytest.approx(sd, rel=0.07)


def test_a_too_narrow_proposal_is_caught_and_mended(dataset_of, monkeypatch):
    dataset = dataset_of([90, 200, 120, 260, 70, 150], {"c": "ababab", "d": "112233"}, block="d")
    sound = draw_genes(dataset, ORDINARY, Sampling())
    assert sound.tries[0] == 1
    assert sound.attempt.weight_ratio[0] < MAX_WEIGHT_RATIO / 4

    def narrow(*arguments, original=samplers.random_stream):
        stream = original(*arguments)
        return stream._replace(noise=stream.noise / 4)

    monkeypatch.setattr(samplers, "random_stream", narrow)
    tries = fast_samplers(dataset, ORDINARY.for_genes(dataset.log_mean), Sampling(), False)
    alone, mended = (sample_until_converged(tries[:last], 1) for last in (1, None))
    assert alone.attempt.weight_ratio[0] > MAX_WEIGHT_RATIO
    assert not alone.converged[0]
    assert mended.converged[0]
    assert mended.tries[0] == 2
    assert mended.values[0, 0].std() == pytest.approx(sound.values[0, 0].std(), rel=0.08)


def test_designs_too_wide_for_joint_proposals_converge(dataset_of):
    donors = samplers.MOST_JOINT_COEFFICIENTS + 6
    counts = np.random.default_rng(1).poisson(np.tile([3, 6], donors))
    dataset = dataset_of(counts, {"c": "ab" * donors, "d": np.arange(2 * donors) // 2}, block="d")
    draws = draw_genes(dataset, ORDINARY, Sampling())
    assert draws.converged[0]
    assert draws.values[0, 0].mean() == pytest.approx(np.log(2), abs=0.2)
