from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from candorseq.checks import stability
from candorseq.dataset import Dataset
from candorseq.design import build_design
from candorseq.parallel import Workers
from candorseq.settings import Question


def partly_paired(counts):
    sheet = pd.DataFrame({"dose": list("010101"), "donor": list("aabbcd")}, list("uvwxyz"))
    design = build_design(sheet, Question("dose", "0", block="donor"))
    return Dataset(np.arange(len(counts)) * 2, np.array(counts), np.ones(6), design)


def test_lost_gained_and_reversed_calls():
    calls, refit = pd.Series([1, 1, -1, -1, 0, 0]), pd.Series([1, 0, 1, -1, 1, 0])
    changes = stability.call_changes(calls, {"a": refit}).loc["a"]
    assert changes.tolist() == [4, 2, 1, 1, 0.5, 0.25]
    assert np.isnan(stability.call_changes(0 * calls, {"a": refit}).loc["a", "lost_share"])


def test_the_subset_spans_expression_and_keeps_the_order_of_genes():
    levels = np.random.default_rng(0).permutation(np.arange(1, 102))
    dataset = partly_paired(np.repeat(levels[:, None], 6, axis=1))
    subset = stability.spread_over_expression(dataset, 5)
    assert sorted(subset.counts[:, 0]) == [1, 26, 51, 76, 101]
    assert (np.diff(subset.rows) > 0).all()
    assert len(stability.spread_over_expression(dataset, 500).rows) == 101


def test_only_donors_on_both_sides_have_a_response():
    responses = stability.own_responses(partly_paired([[1000, 4000, 2000, 1000, 5, 5]]))
    assert responses.iloc[0].to_dict() == pytest.approx({"a": 2, "b": -1}, abs=0.01)


def test_a_call_is_scored_against_the_donor_that_was_left_out():
    calls = pd.DataFrame({"candorseq": [1, -1, 1, 0], "DESeq2": [1, 0, 0, 0]})
    fits = stability.LeaveOut(calls, {"a": calls})
    responses = pd.DataFrame({"a": [1.0, -1, -1, 1, 1], "b": -9.0})
    refit = pd.DataFrame({"log2FoldChange": [2, -2, 2, -0.1, 1]})
    audit = SimpleNamespace(folds={"a": ("a",)}, left_out={"a": refit})
    scores = stability.held_out_agreement(fits, audit, responses)
    assert scores.loc["neither"].tolist() == [1, 0]
    assert scores.loc["both"].tolist() == [1, 1]
    assert scores.loc["ours"].tolist() == [2, 0.5]
    assert scores.loc["deseq2", "trials"] == 0
    assert stability.held_out_agreement(fits, audit, pd.DataFrame()).empty


def test_least_retained_is_negative_for_a_reversed_estimate():
    def table(*effects):
        return pd.DataFrame({"log2FoldChange": effects})

    refits = {"a": table(1, -3), "b": table(3, 1)}
    assert stability.least_retained(table(2, -2), refits).tolist() == [0.5, -0.5]


def test_leaving_out_on_all_genes_starts_from_the_audits_calls(small_audit):
    fits = stability.leave_out(small_audit, Workers(1))
    genes, changes = small_audit.retained, fits.changes()
    assert (fits.baseline["DESeq2"] != 0).tolist() == (genes["deseq2_padj"] < 0.05).tolist()
    assert (
        changes.loc["candorseq", ["lost", "gained"]].sum(axis=None) == genes["calls_changed"].sum()
    )
    assert (changes["lost"].groupby("method").sum() > 0).all()


def test_the_worst_doubt_is_on_the_side_away_from_the_estimate():
    refits = {"a": pd.DataFrame({"prob_up": [0.99, 0.3]}), "b": pd.DataFrame({"prob_up": [0.9, 0]})}
    doubt = stability.worst_doubt(pd.DataFrame({"log2FoldChange": [1, -1]}), refits)
    assert doubt.tolist() == pytest.approx([0.1, 0.3])
