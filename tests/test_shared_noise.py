from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from candorseq.design import CONTRAST, build_design
from candorseq.learning import Form, learn_priors
from candorseq.parallel import Workers
from candorseq.posterior import LN2, sample_posterior
from candorseq.settings import CallRule, FixedPriors, Sampling
from candorseq.shared_noise import adjusted, learn_shared_noise, shifts
from candorseq.simulate import simulate_experiment

# A hidden factor on which the treated samples, every second one, happen to lie higher.
FACTOR = np.array([-1.2, 0.9, 0.6, 1.5, -0.9, -0.3])


def with_factor(factor=FACTOR, genes=1500, paired=False, strength=0.4, seed=1):
    """No gene responds. Returns the data, and the false effect that the factor gives each gene."""
    null = {"effects": np.zeros(genes), "means": np.full(genes, 2000.0), "seed": seed}
    dataset = simulate_experiment(genes, len(factor) // 2, paired=paired, **null).dataset
    noise = np.outer(np.random.default_rng(seed).normal(0, strength, genes), factor)
    counts = np.rint(dataset.counts * np.exp(noise)).astype(np.int64)
    return replace(dataset, counts=counts), noise @ dataset.design.estimator


def responding(dataset, sd):
    responses = np.random.default_rng(2).normal(0, sd, len(dataset.rows))
    folds = np.exp(np.outer(responses, dataset.design.contrast))
    return replace(dataset, counts=np.rint(dataset.counts * folds).astype(np.int64))


def learn_loadings(dataset):
    return learn_shared_noise(dataset).loadings


def learned_shifts(dataset):
    return shifts(dataset, learn_loadings(dataset))


@pytest.mark.parametrize(("response", "share"), [(0, 1), (0.8, 0.25)])
def test_a_hidden_factor_is_taken_out_in_full_only_where_nothing_responds(response, share):
    dataset, artefact = with_factor(FACTOR - 0.7 * np.tile([-0.5, 0.5], 3), genes=4000)
    removed = learned_shifts(responding(dataset, response))
    assert np.corrcoef(artefact, removed)[0, 1] > 0.95
    assert np.polyfit(artefact, removed, 1)[0] == pytest.approx(share, rel=0.15)


def test_a_hidden_factor_is_not_learned_as_a_response():
    dataset, _ = with_factor()

    def scale_and_error(form):
        priors = learn_priors(dataset, FixedPriors(), Workers(1), form)
        posterior = sample_posterior(dataset, priors, Sampling(draws=500), CallRule(), Workers(1))
        return np.median(priors.effect_scale(dataset.log_mean)), posterior["log2FoldChange"].std()

    scale, error = scale_and_error(Form())
    misled_scale, misled_error = scale_and_error(Form(shifted=False))
    assert scale < misled_scale / 4
    assert error < misled_error / 4


def test_genes_that_respond_more_in_some_replicates_keep_their_effects():
    dataset = simulate_experiment(3000, 3, paired=False, effects=np.zeros(3000)).dataset
    effects = np.random.default_rng(3).normal(0, 1, 3000) * (np.arange(3000) < 600)
    folds = np.exp(np.outer(effects, [0, 0.6, 0, 1, 0, 1.4]))
    dataset = replace(dataset, counts=np.rint(dataset.counts * folds).astype(np.int64))
    assert learn_shared_noise(dataset).response < 1.5
    # A regression among all genes would take out a quarter.
    assert abs(np.polyfit(effects, learned_shifts(dataset), 1)[0]) < 0.1


def test_a_small_panel_is_not_taken_for_pure_noise():
    noise = learn_shared_noise(with_factor(genes=300)[0])
    assert noise.loadings
    assert not noise.excess


def test_noise_that_the_dispersions_account_for_is_left_for_the_priors():
    noise = learn_shared_noise(with_factor(FACTOR - 0.7 * np.tile([-0.5, 0.5], 3))[0])
    assert noise.loadings
    assert not noise.excess


def test_under_a_broad_response_the_priors_are_learned_from_the_counts_as_they_are():
    dataset = responding(with_factor()[0], 0.8)
    ours, plain = (
        learn_priors(dataset, FixedPriors(), Workers(1), Form(shifted=s)) for s in (True, False)
    )
    assert ours.loadings
    assert replace(ours, loadings={}) == plain


def test_the_posterior_moves_by_the_shift_and_the_plain_estimate_stays():
    dataset, _ = with_factor(genes=300)
    priors = learn_priors(dataset, FixedPriors(prior_scale=50), Workers(1))
    few = dataset.genes(slice(30))
    ours, plain = (
        sample_posterior(few, given, Sampling(), CallRule(), Workers(1))
        for given in (priors, replace(priors, loadings={}))
    )
    expected = shifts(few, priors.loadings) / LN2
    moved = (plain - ours.astype(float))["log2FoldChange"]
    assert np.polyfit(expected, moved, 1)[0] == pytest.approx(1, abs=0.2)
    np.testing.assert_allclose(ours["mle_log2FoldChange"], plain["mle_log2FoldChange"], atol=0.005)


def test_independent_genes_are_all_but_left_alone():
    dataset = simulate_experiment(4000, 4).dataset
    assert np.abs(learned_shifts(dataset)).mean() < 0.003


def test_nothing_is_taken_out_when_the_response_dwarfs_the_noise():
    assert learn_loadings(responding(with_factor()[0], 4)) == {}


def test_a_change_that_all_genes_share_is_not_taken_for_noise():
    dataset = simulate_experiment(2000, 3, paired=False).dataset
    # Spike-ins show that every gene doubled, and measure each sample's depth with some error.
    factors = dataset.size_factors * np.exp(0.1 * FACTOR) / 2**dataset.design.contrast
    assert abs(learned_shifts(replace(dataset, size_factors=factors)).mean()) < 0.005


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.floats(-3, 3), min_size=8, max_size=8), st.booleans(), st.floats(0, 20))
def test_no_gene_moves_by_more_than_its_bound(factor, paired, alignment):
    aligned = np.array(factor) + alignment * np.tile([-0.5, 0.5], 4)
    dataset, _ = with_factor(aligned, genes=600, paired=paired, strength=0.15)
    matrix, logs = dataset.design.matrix, np.log((dataset.counts + 0.5) / dataset.exposure)
    squares = np.linalg.lstsq(matrix, logs.T)[1] / dataset.design.residual_df
    error = np.sqrt(squares * np.linalg.inv(matrix.T @ matrix)[CONTRAST, CONTRAST])
    bound = 0.5 if learn_shared_noise(dataset).response > 1.8 else 1.5
    assert (np.abs(learned_shifts(dataset)) <= error * (bound + 0.0001)).all()


def test_the_order_of_genes_and_samples_and_the_reference_do_not_matter():
    dataset, _ = with_factor(genes=400, paired=True)
    design, expected = dataset.design, learned_shifts(dataset)
    turned = build_design(
        design.sheet[::-1], replace(design.question, reference="treated", treatment=None)
    )
    counts, factors = dataset.counts[::-1, ::-1], dataset.size_factors[::-1]
    other = replace(dataset, counts=counts, size_factors=factors, design=turned)
    assert -learned_shifts(other)[::-1] == pytest.approx(expected, abs=1e-5)


def test_without_a_sample_a_gene_that_fits_exactly_is_not_moved():
    dataset, _ = with_factor()
    exact = 1e7 * dataset.size_factors * 8**dataset.design.contrast
    gene = replace(dataset.genes(slice(1)), counts=np.rint(exact)[None].astype(np.int64))
    assert shifts(gene.without(["treated1"]), learn_loadings(dataset)) == pytest.approx(0, abs=1e-6)


def test_length_corrections_are_kept():
    dataset, _ = with_factor(genes=200)
    lengths = np.random.default_rng(1).lognormal(0, 0.1, dataset.counts.shape)
    dataset = replace(dataset, length_factors=lengths)
    loadings = learn_loadings(dataset)
    added = np.log(adjusted(dataset, loadings).exposure / dataset.exposure)
    assert added == pytest.approx(np.outer(shifts(dataset, loadings), dataset.design.contrast))


def test_too_few_genes_get_no_adjustment():
    assert learn_loadings(with_factor(genes=60)[0]) == {}


def test_copied_samples_have_no_residuals_to_learn_from():
    dataset, _ = with_factor(genes=500)
    copies = replace(dataset, counts=np.tile(dataset.counts[:, :2], 3), size_factors=np.ones(6))
    assert learned_shifts(copies) == pytest.approx(0, abs=1e-6)
