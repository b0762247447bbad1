import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import candorseq
from candorseq.calls import svalues, with_calls
from candorseq.checks.calibration import score
from candorseq.parallel import Workers
from candorseq.posterior import sample_posterior
from candorseq.settings import CallRule, Sampling
from candorseq.simulate import DEFAULT_PRIORS, simulate_experiment


def sample(dataset, jobs=1, threshold=0.0, **sampling):
    rule = CallRule(lfc_threshold=threshold)
    return sample_posterior(dataset, DEFAULT_PRIORS, Sampling(**sampling), rule, Workers(jobs))


@pytest.mark.parametrize(("genes", "pairs"), [(3000, 3), (3000, 6), (1000, 40)])
def test_known_heavy_tailed_truth_is_recovered(genes, pairs):
    effects = 0.35 * np.random.default_rng(pairs).standard_t(2, genes).clip(-20, 20)
    sim = simulate_experiment(genes, pairs, effects=effects)
    run = candorseq.fit(sim.counts, sim.samples, jobs=1, **sim.options)
    scores = score(run.posterior, sim.truth.iloc[run.dataset.rows].set_axis(run.dataset.rows))
    assert run.posterior["converged"].mean() >= 0.995
    assert 0.93 <= scores["covered"].mean() <= 0.97
    assert scores["wrong"].sum() <= 0.01 * scores["called"].sum() > 0
    assert abs(scores["log_dispersion_error"].mean()) < 0.06


def test_a_seed_fixes_the_numbers_whatever_the_jobs_and_the_other_genes():
    dataset = simulate_experiment(600, 3).dataset
    alone, shared = sample(dataset, 1, draws=500), sample(dataset, 3, draws=500)
    pd.testing.assert_frame_equal(alone, shared, check_exact=True)
    some = sample(dataset.genes(slice(5, None, 97)), draws=500)
    assert some["log2FoldChange"].equals(alone["log2FoldChange"][some.index])
    assert not sample(dataset, draws=500, seed=2)["lower"].equals(alone["lower"])


def test_too_few_draws_leave_genes_unconverged_and_uncalled(dataset_of):
    table = sample(dataset_of([10, 12, 9, 900, 950, 870], {"c": "aaabbb"}), draws=50)
    assert table["lower"][0] > 4
    assert not table["converged"][0]
    assert table["direction"][0] == 0


def test_a_threshold_drops_small_certain_effects(dataset_of):
    counts = [[1000] * 6 + [1500] * 6, [1000] * 6 + [200] * 6]
    dataset = dataset_of(counts, {"c": "a" * 6 + "b" * 6})
    assert sample(dataset)["direction"].tolist() == [1, -1]
    assert sample(dataset, threshold=1.0)["direction"].tolist() == [0, -1]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 0.001, 0.2]) | st.floats(0, 0.5), min_size=1, max_size=30))
def test_an_svalue_is_the_mean_lfsr_of_genes_at_least_as_certain(rates):
    lfsr = np.array(rates, float)
    assert svalues(lfsr) == pytest.approx([lfsr[lfsr <= rate].mean() for rate in lfsr])


def test_a_call_needs_both_the_interval_and_the_svalue():
    certain = {"lfsr": 0.0, "lower": 1.0, "upper": 2.0, "converged": True}
    straddling = certain | {"lfsr": 0.03, "lower": -0.1}
    marginal = certain | {"lfsr": 0.02, "lower": 0.1}
    diluted = with_calls(pd.DataFrame([certain] * 20 + [straddling]), CallRule())
    assert diluted["svalue"].max() < CallRule().svalue
    assert diluted["direction"].tolist() == [1] * 20 + [0]
    alone = with_calls(pd.DataFrame([certain, marginal]), CallRule())
    assert alone["direction"].tolist() == [1, 0]
