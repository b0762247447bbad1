from dataclasses import replace

import pytest

from candorseq.checks.prior_evidence import compare_forms, effect_by_dispersion, unpooled_estimates
from candorseq.parallel import Workers
from candorseq.simulate import DEFAULT_PRIORS, simulate_experiment


def evidence(coupling):
    priors = replace(DEFAULT_PRIORS, effect_coupling=coupling, effect_df=10.0).rescaled(2)
    dataset = simulate_experiment(2000, 5, priors=priors).dataset
    fifths = effect_by_dispersion(unpooled_estimates(dataset, priors))["effect"]
    return compare_forms(dataset, Workers(1)), fifths.iloc[-1] / fifths.iloc[0]


def test_a_true_coupling_is_found():
    forms, rise = evidence(0.7)
    best, gain = forms["dispersion"]
    assert best.effect_coupling == pytest.approx(0.7, abs=0.15)
    assert gain > 30
    assert forms["expression"][1] < 15
    assert rise > 2


def test_no_coupling_is_invented():
    forms, rise = evidence(0.0)
    assert forms["dispersion"][1] < 4
    assert rise < 1.4
