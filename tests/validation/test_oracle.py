import numpy as np

from candorseq.simulate import DEFAULT_PRIORS, simulate_experiment
from candorseq.validation.oracle import SURE, oracle_calls
from candorseq.validation.thinning import few_large


def test_the_oracle_is_as_sure_as_it_says_and_bolder_when_more_genes_change():
    rng = np.random.default_rng(1)
    effects = few_large(np.ones(4000, bool), 400, rng)
    shallow = {"means": rng.lognormal(2.5, 1, 4000), "effects": effects, "paired": False}
    dataset = simulate_experiment(4000, 3, **shallow).dataset
    calls = oracle_calls(dataset, DEFAULT_PRIORS, 400)
    right = (calls * effects > 0).sum()
    assert 100 < right < 380
    assert right >= SURE * (calls != 0).sum()
    assert (oracle_calls(dataset, DEFAULT_PRIORS, 4) != 0).sum() < 0.8 * right
