from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from candorseq.errors import InputError
from candorseq.validation import thinning, trials
from candorseq.validation.replicates import (
    from_experiment,
    held_out_split,
    null_split,
    plain_estimate,
    some_genes,
)

SMALL = trials.Plan(held_out_splits=2, held_out_genes=100, null_splits=2)


@pytest.mark.parametrize("design", ["paired", "unpaired"])
def test_the_held_out_estimate_finds_the_truth_and_knows_its_noise(design, request, rng):
    source, effects = request.getfixturevalue(design)
    dataset, held_out = held_out_split(source, 3, rng)
    assert sorted(dataset.design.comparison.sizes.values()) == [3, 3]
    z = (held_out["truth"] - effects[dataset.rows]) / held_out["truth_se"]
    assert abs(z.mean()) < 0.3
    assert 0.85 < z.std() < 1.3


def test_an_experiment_as_typed_gives_the_clean_splits(paired):
    clean = paired[0]
    sheet = clean.sheet.copy()
    sheet.iloc[0] = sheet.iloc[0].str.upper()
    question = replace(clean.question, condition="Condition", block="DONOR")
    typed = from_experiment(clean.name, replace(clean.experiment, sheet=sheet), question)
    ours, theirs = (next(trials.held_out(source, SMALL)) for source in (typed, clean))
    assert ours.truth.equals(theirs.truth)


@pytest.mark.parametrize(("kept", "message"), [(14, "at least 8"), (31, "donor")])
def test_an_experiment_that_cannot_be_split_is_refused(paired, kept, message):
    source = paired[0]
    fewer = replace(source.experiment, sheet=source.sheet[:kept])
    with pytest.raises(InputError, match=message):
        from_experiment("fewer", fewer, source.question)


def test_a_paired_split_takes_whole_pairs(paired, rng):
    dataset, _ = held_out_split(paired[0], 4, rng)
    assert dataset.design.sheet["donor"].value_counts().tolist() == [2] * 4


def test_the_analysed_samples_never_reach_the_held_out_estimate(unpaired):
    source, _ = unpaired
    dataset, before = held_out_split(source, 3, np.random.default_rng(1))
    counts = source.experiment.counts.copy()
    counts.iloc[::2, counts.columns.get_loc(dataset.design.samples[0])] *= 9
    altered = replace(source, experiment=replace(source.experiment, counts=counts))
    _, after = held_out_split(altered, 3, np.random.default_rng(1))
    shared = before.index.intersection(after.index)
    np.testing.assert_allclose(after.loc[shared], before.loc[shared], atol=0.01)


def test_the_plain_estimate_is_a_ratio_of_means(unpaired, rng):
    design = null_split(unpaired[0], 2, 0, rng).design
    estimate = plain_estimate(np.array([[1e6, 3e6, 8e6, 8e6], [0, 0, 0, 0]]), design)
    np.testing.assert_allclose(estimate["truth"], [2, 0], atol=1e-5)


@pytest.mark.parametrize(("condition", "label"), [(0, "control"), (1, "treated")])
def test_a_null_split_stays_within_one_condition(paired, rng, condition, label):
    source, _ = paired
    samples = null_split(source, 3, condition, rng).design.samples
    assert len(set(samples)) == 6
    assert set(source.sheet.loc[samples, "condition"]) == {label}


def test_a_subset_keeps_the_size_factors_of_all_genes(unpaired, rng):
    dataset = null_split(unpaired[0], 3, 0, rng)
    subset = some_genes(dataset, 50, rng)
    assert len(subset.rows) == 50
    assert subset.factors_chosen
    np.testing.assert_array_equal(subset.size_factors, dataset.size_factors)
    assert some_genes(dataset, len(dataset.rows), rng) is dataset


@settings(derandomize=True, max_examples=15, deadline=None)
@given(effect=st.floats(-4, 4))
def test_thinning_plants_the_effect_and_only_removes_reads(unpaired, effect):
    rng = np.random.default_rng(2)
    dataset = null_split(unpaired[0], 3, 0, rng)
    thinned = thinning.thin(dataset, np.full(len(dataset.rows), effect), rng)
    assert (thinned.counts <= dataset.counts).all()
    kept = np.log2(thinned.counts.sum(axis=0) / dataset.counts.sum(axis=0))
    assert kept[3:].mean() - kept[:3].mean() == pytest.approx(effect, abs=0.03)


@pytest.mark.parametrize("effect", [2, -2])
def test_an_uneven_response_keeps_the_effect_as_its_mean(unpaired, effect):
    rng = np.random.default_rng(2)
    dataset = null_split(unpaired[0], 3, 0, rng)
    thinned = thinning.thin(dataset, np.full(len(dataset.rows), effect), rng, unevenness=0.5)
    kept = np.log2(thinned.counts.sum(axis=0) / dataset.counts.sum(axis=0))
    assert (kept - kept[0]) / effect == pytest.approx([0, 0, 0, 0.5, 1, 1.5], abs=0.03)


def test_even_and_uneven_trials_plant_the_same_effects(unpaired):
    even, uneven = trials.minority(unpaired[0], replace(SMALL, minority_splits=1))
    shared = even.truth.index.intersection(uneven.truth.index)
    assert even.truth.loc[shared].equals(uneven.truth.loc[shared])
    assert 0 < (even.truth["truth"] != 0).mean() < 0.2
    assert even.dataset.counts.sum() != uneven.dataset.counts.sum()


def test_each_planted_truth_belongs_to_its_gene(unpaired):
    for trial in trials.thinned(unpaired[0], replace(SMALL, thinned_splits=1, thinned_genes=200)):
        seen = plain_estimate(trial.dataset.normalised, trial.dataset.design)["truth"]
        assert list(trial.truth.index) == list(trial.dataset.rows)
        assert np.corrcoef(seen, trial.truth["truth"])[0, 1] > 0.6


def test_few_genes_are_changed_among_all(unpaired):
    for trial in trials.few_changed(unpaired[0], replace(SMALL, few_splits=1, changed=(1, 5))):
        changed = trial.truth["truth"][trial.truth["truth"] != 0]
        assert len(changed) == trial.setting
        assert changed.abs().min() >= 2


def test_a_knock_down_changes_one_well_expressed_gene_of_a_null_split(unpaired):
    null, knocked = (
        next(study(unpaired[0], SMALL)) for study in (trials.null, trials.knocked_down)
    )
    differs = (null.dataset.counts != knocked.dataset.counts).any(axis=1)
    assert knocked.truth["truth"][differs].tolist() == [thinning.KNOCK_DOWN]
    assert np.exp(null.dataset.log_mean[differs]) >= thinning.WELL_EXPRESSED


def test_more_splits_leave_the_earlier_ones_alone_and_another_seed_does_not(unpaired):
    def samples(plan):
        return [trial.dataset.design.samples for trial in trials.held_out(unpaired[0], plan)]

    first = samples(SMALL)
    assert samples(replace(SMALL, held_out_splits=3))[: len(first)] == first
    assert samples(replace(SMALL, seed=1)) != first
