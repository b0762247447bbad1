from dataclasses import replace

import numpy as np
import pytest

from candorseq.checks.calibration import calibration_table, recover_truth, score
from candorseq.parallel import Workers
from candorseq.posterior import sample_posterior
from candorseq.settings import CallRule, Sampling
from candorseq.simulate import DEFAULT_PRIORS, simulate_experiment


def test_counts_simulated_from_an_airway_fit_are_recovered(small_audit):
    dataset = small_audit.dataset
    repeated = dataset.genes(np.arange(1500) % len(dataset.rows))
    many = replace(repeated, rows=np.arange(1500))
    table = calibration_table(recover_truth(many, many.rows, small_audit.priors, 1, Workers(1)))
    whole = table.loc["All"]
    assert 0.93 <= whole["coverage"] <= 0.97
    assert whole["calls"] > 200
    assert whole["wrong"] <= whole["expected_wrong"] + 3 * np.sqrt(whole["expected_wrong"])
    assert whole["dispersion"] == pytest.approx(1, abs=0.2)
    assert table["genes"].tolist() == [500, 500, 500, 1500]


def test_a_prior_that_is_too_narrow_is_noticed():
    simulated = simulate_experiment(300, 3)
    narrow = DEFAULT_PRIORS.rescaled(0.1)
    posterior = sample_posterior(
        simulated.dataset, narrow, Sampling(draws=500), CallRule(), Workers(1)
    )
    assert score(posterior, simulated.truth.set_axis(posterior.index))["covered"].mean() < 0.8
