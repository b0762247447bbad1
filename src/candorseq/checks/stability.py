"""How calls move under another prior, and without each donor, for all three methods."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from candorseq.auditing import Audit, without_each_fold
from candorseq.checks.agreement import method_calls
from candorseq.dataset import Dataset
from candorseq.parallel import Workers
from candorseq.peers.cached import run_peers
from candorseq.run import Run

# PyDESeq2's time goes with genes times fits, and grows slowly with the samples.
GENE_FITS = 15_000
SAMPLES_THAT_DOUBLE_COST = 80
FEWEST_GENES = 300


@dataclass(frozen=True, eq=False)
class LeaveOut:
    """Each method's calls on one subset of genes: with all samples, and without each fold."""

    baseline: pd.DataFrame
    without: dict[str, pd.DataFrame]

    def changes(self) -> pd.DataFrame:
        """`call_changes` for every method and fold."""
        by_method = {
            method: call_changes(calls, {k: table[method] for k, table in self.without.items()})
            for method, calls in self.baseline.items()
        }
        return pd.concat(by_method, names=["method", "fold"])


def spread_over_expression(dataset: Dataset, size: int) -> Dataset:
    """At most `size` genes, evenly spaced in the order of their mean counts."""
    order = np.argsort(dataset.log_mean, kind="stable")
    ranks = np.linspace(0, len(order) - 1, min(size, len(order))).round().astype(int)
    return dataset.genes(np.sort(order[ranks]))


def affordable_genes(samples: int, fits: int) -> int:
    genes = GENE_FITS / fits / (1 + samples / SAMPLES_THAT_DOUBLE_COST)
    return max(FEWEST_GENES, 100 * round(genes / 100))


def leave_out(run: Run, workers: Workers) -> LeaveOut:
    """The peers are fitted here, to a subset of genes. Our calls for it are the audit's."""
    assert run.audit is not None
    refits = run.audit.left_out
    size = affordable_genes(len(run.dataset.design.samples), len(refits) + 1)
    subset = spread_over_expression(run.dataset, size)

    def calls(data: Dataset, posterior: pd.DataFrame) -> pd.DataFrame:
        peers = run_peers(data, run.settings.rule.lfc_threshold, run.cache, workers)
        return method_calls(posterior.loc[subset.rows], *peers)

    without = {name: calls(data, refits[name]) for name, data in without_each_fold(subset).items()}
    return LeaveOut(calls(subset, run.posterior), without)


def call_changes(calls: pd.Series, refits: Mapping[str, pd.Series]) -> pd.DataFrame:
    """For each refit: its `calls`, and how many were `lost`, `gained` and `reversed`.

    A reversed call counts as lost too. `lost_share` and `gained_share` are of the original calls.
    """
    called, other = calls != 0, pd.DataFrame(refits)
    table = pd.DataFrame(
        {
            "calls": (other != 0).sum(),
            "lost": other[called].ne(calls[called], axis=0).sum(),
            "gained": (other[~called] != 0).sum(),
            "reversed": (other.mul(calls, axis=0) < 0).sum(),
        }
    )
    total = called.sum() or np.nan
    return table.assign(lost_share=table["lost"] / total, gained_share=table["gained"] / total)


def own_responses(dataset: Dataset) -> pd.DataFrame:
    """Each gene's log2 ratio within each donor that has samples on both sides of the contrast."""
    units, contrast = np.array(dataset.design.units), dataset.design.contrast
    logs, responses = np.log2(dataset.normalised + 0.5), {}
    groups = np.array(dataset.design.comparison.groups)
    compared = list(dataset.design.comparison.sizes)
    for unit in dict.fromkeys(dataset.design.units):
        cells = [(units == unit) & (groups == group) for group in compared]
        if all(cell.any() for cell in cells):
            responses[unit] = sum(np.sign(contrast[c][0]) * logs[:, c].mean(axis=1) for c in cells)
    return pd.DataFrame(responses, dataset.rows)


def held_out_agreement(fits: LeaveOut, audit: Audit, responses: pd.DataFrame) -> pd.DataFrame:
    """How often a donor that a fit never saw responds in the direction that the fit called.

    `trials` counts pairs of a call and a held-out donor. Empty if no donor has its own response.
    The baseline is `neither`: the genes without a call, in the direction of our estimate.
    """
    trials: dict[str, list[pd.Series]] = {"both": [], "ours": [], "deseq2": [], "neither": []}
    for fold, calls in fits.without.items():
        ours, theirs = calls["candorseq"], calls["DESeq2"]
        same = ours == theirs
        kinds = {"both": ours * same, "ours": ours * ~same, "deseq2": theirs * ~same}
        estimate = audit.left_out[fold]["log2FoldChange"].loc[calls.index]
        kinds["neither"] = estimate * (same & (ours == 0))
        for unit in responses.columns.intersection(pd.Index(audit.folds[fold])):
            for kind, called in kinds.items():
                trials[kind].append((called * responses[unit])[called.index][called != 0] > 0)
    pooled = {kind: pd.concat(parts) for kind, parts in trials.items() if parts}
    rows = {kind: (len(agree), agree.mean()) for kind, agree in pooled.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["trials", "agree"])


def worst_doubt(posterior: pd.DataFrame, refits: Mapping[str, pd.DataFrame]) -> pd.Series:
    """The largest probability, in any of the refits, that a gene goes against its estimate."""
    up = pd.DataFrame({name: refit["prob_up"] for name, refit in refits.items()})
    # Rounded, or 1 - 0.98 would lie above a cut-off of 0.02.
    return (1 - up.min(axis=1)).round(9).where(posterior["log2FoldChange"] > 0, up.max(axis=1))


def least_retained(posterior: pd.DataFrame, refits: Mapping[str, pd.DataFrame]) -> pd.Series:
    """The smallest share of each gene's estimate that is left in any of the refits."""
    estimates = pd.DataFrame({name: refit["log2FoldChange"] for name, refit in refits.items()})
    return estimates.div(posterior["log2FoldChange"], axis=0).min(axis=1)
