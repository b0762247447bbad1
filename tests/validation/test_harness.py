from dataclasses import replace

import pandas as pd
import pytest

from candorseq.cache import Cache
from candorseq.parallel import Workers
from candorseq.plots import validation as plots
from candorseq.validation import scores, tables, targets, trials
from candorseq.validation.harness import every_trial, run_flags, run_methods
from candorseq.validation.methods import DESEQ2, METHODS, OURS, ROBUST, SHRUNKEN, SIMPLER, UNGUARDED
from candorseq.validation.studies import Studies

PLAN = trials.Plan(seed=2027, sizes=(3,), held_out_splits=2, held_out_genes=150)
ONE = Workers(1)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def splits(unpaired):
    return every_trial(trials.held_out, [unpaired[0]], PLAN)


@pytest.fixture(scope="module")
def results(splits, cache):
    return run_methods(splits, list(METHODS), cache, ONE)


def test_every_method_answers_for_every_gene_in_the_same_units(results):
    assert results.groupby("method").size().to_dict() == dict.fromkeys(METHODS, 300)
    assert not results.isna().any(axis=None)
    assert results["estimate"].between(results["lower"], results["upper"]).all()
    for _, rows in results[results["call"] != 0].groupby("method"):
        assert 0.75 < (rows["estimate"] / rows["truth"]).median() < 1.3


def test_shrinkage_lowers_the_error_and_leaves_deseq2s_calls(results):
    errors = scores.score(results, "error", ["method"])["value"]
    assert max(errors[OURS], errors[SHRUNKEN]) < errors[DESEQ2]
    calls = results.pivot_table("call", ["split", "row"], "method")
    assert calls[SHRUNKEN].equals(calls[DESEQ2])
    assert "against" in targets.error(results, "unpaired").measured


def test_the_robust_set_is_the_audits_and_a_part_of_our_calls(results, splits, cache):
    calls = results.pivot_table("call", ["split", "row"], "method")
    flags = run_flags(splits, cache, ONE).set_index(["split", "row"])
    assert (calls[ROBUST] == calls[OURS] * (flags["robust"] == "true")).all()
    assert 0 < (calls[ROBUST] != 0).sum() < (calls[OURS] != 0).sum()


def test_each_simpler_method_differs_from_ours_and_from_the_others(results, splits, cache):
    both = pd.concat([results, run_methods(splits, list(SIMPLER), cache, ONE)])
    estimates, calls = (
        both.pivot_table(c, ["split", "row"], "method") for c in ("estimate", "call")
    )
    assert not estimates[list(SIMPLER)].T.duplicated().any()
    assert estimates[UNGUARDED].equals(estimates[OURS])
    assert calls[UNGUARDED].abs().sum() > calls[OURS].abs().sum()


def test_a_second_run_computes_nothing(results, splits, cache, monkeypatch):
    monkeypatch.setattr(Cache, "keep", lambda *_: pytest.fail("computed again"))
    pd.testing.assert_frame_equal(run_methods(splits, list(METHODS), cache, ONE), results)


def test_tables_and_figures_show_every_method(results):
    table = tables.score_table(results, ["data", "method"], {"Error": ("error", tables.decimal(2))})
    assert table["Method"].tolist() == list(METHODS)
    errors = scores.score(results, "error", ["data", "setting", "method"])
    figures = (
        plots.score_grid({"Error": errors}, [3], "Size"),
        plots.null_calls(scores.calls_per_split(results)),
    )
    for figure in figures:
        assert [text.get_text() for text in figure.legends[0].texts] == list(METHODS)


def test_one_experiment_is_judged_on_every_target_but_the_knock_down(unpaired, cache):
    few = {"null_splits": 2, "thinned_splits": 1, "thinned_genes": 100, "few_splits": 2}
    studies = Studies(cache, ONE, replace(PLAN, **few, changed=(20,)), (lambda: unpaired[0],))
    found = {target.goal: target for target in targets.all_but_knock_down(studies, "unpaired")}
    assert set(targets.GOALS.values()) - set(found) == {targets.GOALS["knock_down"]}
    assert found[targets.GOALS["coverage"]].met
