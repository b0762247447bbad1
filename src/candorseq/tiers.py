"""Sort genes by who calls them, and flag the calls that lean on the prior or on one donor."""

import numpy as np
import pandas as pd

from candorseq.arrays import Bools, Ints
from candorseq.auditing import Audit
from candorseq.design import Design
from candorseq.peers import peer_calls

TIERS = (
    "all_agree",
    "intermediate",
    "bayes_only",
    "frequentist_only",
    "weak",
    "none",
    "unconverged",
)
# These were chosen by how well the flags predict replication in held-out samples.
# Under another prior, a call depends on the prior if its false sign rate rises above this.
MOST_DOUBT = 0.02
# Without a donor, a call depends on that donor if its direction or size falls below these.
LEAST_DIRECTION_PROBABILITY = 0.95
LEAST_RETAINED_EFFECT = 0.5
# Noise that genes share can feign a change that every refit upholds, but seldom one that is larger
# than this much noise in each sample (log2) would give as a standard error.
SHARED_NOISE = 0.45


def tiers(ours: Ints, converged: Bools, deseq2: Ints, edger: Ints) -> np.ndarray:
    """From each method's calls, as +1, -1 or 0. Opposite directions never count as agreement."""
    called = ours != 0
    agreeing = (deseq2 == ours).astype(int) + (edger == ours)
    rules = {
        "unconverged": ~converged,
        "all_agree": called & (agreeing == 2),
        "intermediate": called & (agreeing == 1),
        "bayes_only": called,
        "frequentist_only": deseq2 * edger > 0,
        "weak": (deseq2 != 0) | (edger != 0),
    }
    return np.select(list(rules.values()), list(rules), "none")


def depends_on_prior(posterior: pd.DataFrame, refit: pd.DataFrame) -> Bools:
    """The calls that this other prior undoes, and the uncalled genes that it calls.

    A call is undone when its own false sign rate exceeds MOST_DOUBT. Just slipping past the s-value
    cut doesn't count, since that cut moves with every other gene.
    """
    direction = posterior["direction"]
    holds = (refit["lfsr"] <= MOST_DOUBT) & (refit["log2FoldChange"] * direction > 0)
    undone = ~(holds & refit["converged"])
    return np.where(direction != 0, undone, refit["direction"] != 0)


def depends_on_fold(posterior: pd.DataFrame, refit: pd.DataFrame) -> Bools:
    """The calls that lose their direction, or half their size, in this leave-out fit."""
    direction = posterior["direction"]
    support = refit["prob_up"].where(direction > 0, 1 - refit["prob_up"])
    retained = refit["log2FoldChange"] / posterior["log2FoldChange"]
    holds = (support >= LEAST_DIRECTION_PROBABILITY) & (retained >= LEAST_RETAINED_EFFECT)
    return ((direction != 0) & ~(holds & refit["converged"])).to_numpy()


def least_robust_change(design: Design) -> float:
    """In log2 units. It is 1.25-fold for four against four, and falls as samples are added."""
    return SHARED_NOISE * float(np.linalg.norm(design.estimator))


def audit_columns(posterior: pd.DataFrame, audit: Audit, design: Design) -> pd.DataFrame:
    """The columns that an audit adds to results.tsv. A check that was not run is never passed."""
    ours, converged = posterior["direction"].to_numpy(), posterior["converged"].to_numpy()
    tier = tiers(ours, converged, *(peer_calls(t).to_numpy() for t in (audit.deseq2, audit.edger)))

    prior_sensitive, block_sensitive = np.zeros((2, len(ours)), bool)
    changes = np.zeros(len(ours), np.int64)
    for refit in audit.other_priors.values():
        prior_sensitive |= depends_on_prior(posterior, refit)
    for refit in audit.left_out.values():
        block_sensitive |= depends_on_fold(posterior, refit)
        changes += refit["direction"].to_numpy() != ours
    large = posterior["log2FoldChange"].abs().to_numpy() >= least_robust_change(design)
    robust = (tier == "all_agree") & ~prior_sensitive & ~block_sensitive & large
    passed, cleared = ("true", "false") if audit.every_fold_ran else ("not_run", "not_run")
    calls_changed = changes if audit.left_out else pd.NA
    columns = {
        "deseq2_log2FoldChange": audit.deseq2["log2FoldChange"],
        "deseq2_pvalue": audit.deseq2["pvalue"],
        "deseq2_padj": audit.deseq2["padj"],
        "edger_log2FoldChange": audit.edger["log2FoldChange"],
        "edger_pvalue": audit.edger["pvalue"],
        "edger_fdr": audit.edger["padj"],
        "tier": tier,
        "prior_sensitive": _where_converged(converged, np.where(prior_sensitive, "true", "false")),
        "block_sensitive": _where_converged(converged, np.where(block_sensitive, "true", cleared)),
        "robust": np.where(robust, passed, "false"),
        "calls_changed": calls_changed,
        "influential_block": audit.influence["unit"],
    }
    return pd.DataFrame(columns, posterior.index).astype({"calls_changed": "Int64"})


def _where_converged(converged: Bools, flags: np.ndarray) -> np.ndarray:
    return np.where(converged, flags, "not_run")
