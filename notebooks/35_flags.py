# %% [markdown] tags=["airway"]
r"""
# Do the flags mean anything?

Mostly they do: calls in the top tier, and calls without a flag, are confirmed more often than the others.
But the robust set replicates no better than an equally long list of DESeq2's smallest $p$-values.
The audit tells a reader where to stop and why a gene is doubtful; it does not find a better order.

We audited every split of {numref}`sec-held_out`.
A gene is *confirmed* when the held-out estimate has its sign by more than {{ clear|fixed(0) }} standard errors.
The refits kept {{ refit_draws }} draws per chain in place of {{ draws }}; on one split of each data set, that left `robust` unchanged for {{ same|percent }} of our calls.
That noise counts against the robust set below.

## Tiers

Our calls are confirmed less often as the peers' support falls away ({numref}`tab-flags-tiers`).
A `bayes_only` gene has the wrong sign {{ bayes_only.yeast|percent }} of the time on yeast and {{ bayes_only.pDC|percent }} on pDC, against {{ all_agree.yeast|percent(1) }} and {{ all_agree.pDC|percent(1) }} when all agree, so it is a lead and no more.
The tiers are not one ladder, though.
On yeast the genes that only the peers call are confirmed more often than those that only we call.

:::{table} flags-tiers
**Replication by tier**, over all splits, with 95% intervals.
A gene that we do not call is given the sign of DESeq2's estimate.
Where no sign was wrong there is no interval.
:::

## Flags

A flagged call goes unconfirmed {{ lift.min|fixed(1) }} to {{ lift.max|fixed(1) }} times as often as the rest ({numref}`tab-flags-flags`).
Its sign is also wrong more often.
`prior_sensitive` is the broad one and `block_sensitive` the narrow one.
A call that changes in some leave-out fit (`calls_changed` above zero) is also less safe.
Few calls have an `influential_block`, and they are less safe on yeast but not on pDC.

:::{table} flags-flags
**Replication of our calls, with and without each flag**, with 95% intervals over splits.
With two per group nothing can be left out, so those splits are not counted for the last three.
:::

## The robust set against a shorter list

The robust set has {{ size.pDC|percent }} as many genes as DESeq2 calls on pDC, and {{ wrong.pDC.robust|percent(2) }} wrong signs against DESeq2's {{ wrong.pDC.deseq2|percent(2) }}.
On yeast it has {{ size.yeast|percent }} as many, and {{ wrong.yeast.robust|percent(2) }} against {{ wrong.yeast.deseq2|percent(2) }}.
The size counts the splits with two per group, in which no gene can be robust.
On yeast the least robust change excludes {{ small.genes.yeast|percent }} of the genes that pass both flags, and with them {{ small.wrong.yeast|percent }} of the wrong signs. On pDC, where calls are larger, it excludes next to none.

Any shorter list is safer, so the fair comparison is at equal length ({numref}`tab-flags-matched`).
There the differences are well within the noise.
A reader who wants only a safe list can get as good a one by lowering DESeq2's threshold, if she knows how far.

:::{table} flags-matched
**The robust set beside other lists**, with 95% intervals over splits.
A *top* list takes, in each split, as many of a method's surest genes as are robust there.
:::
"""

# %%
import pandas as pd

import helpers
from candorseq.settings import Sampling
from candorseq.tiers import TIERS
from candorseq.validation import scores, targets
from candorseq.validation.methods import DESEQ2, OURS, REFIT_DRAWS, ROBUST
from candorseq.validation.studies import Studies
from candorseq.validation.tables import per_cent, score_table

studies = Studies(helpers.run().cache, helpers.workers())
results, flags = studies.held_out(), studies.flags()
sets = [source.name for source in studies.sources]
columns = {
    "Genes": ("called", None),
    "Wrong sign (%)": ("wrong", per_cent(2)),
    "Confirmed (%)": ("confirmed", per_cent(1)),
}

by_tier = pd.concat([flags[flags["tier"] == tier] for tier in TIERS if tier != "unconverged"])
helpers.table("flags-tiers", score_table(by_tier, ["data", "tier"], columns, {"tier": "Tier"}))

calls = flags[flags["tier"].isin(["all_agree", "intermediate", "bayes_only"])]
left_out = calls[calls["block_sensitive"] != "not_run"]
raised = {
    "prior_sensitive": calls["prior_sensitive"] == "true",
    "block_sensitive": left_out["block_sensitive"] == "true",
    "calls_changed": left_out["calls_changed"] > 0,
    "influential_block": left_out["influential_block"].notna(),
}
by_flag = pd.concat(
    [
        calls.loc[marked.index].assign(flag=name, raised=marked.map({False: "no", True: "yes"}))
        for name, marked in raised.items()
    ],
    ignore_index=True,
)
headings = {"flag": "Flag", "raised": "Raised"}
helpers.table("flags-flags", score_table(by_flag, ["data", *headings], columns, headings))

TOP = "DESeq2, top"
lists = pd.concat(
    [
        results[results["method"].isin([OURS, DESEQ2])],
        results[results["method"] == ROBUST],
        scores.as_many(results, DESEQ2, ROBUST, TOP),
        scores.as_many(results, OURS, ROBUST, f"{OURS}, top"),
    ],
    ignore_index=True,
)
helpers.table("flags-matched", score_table(lists, ["data", "method"], columns, {"method": "List"}))

# %%
tier_wrong = scores.score(by_tier, "wrong", ["data", "tier"])["value"].unstack()
flag_wrong = scores.score(by_flag, "wrong", ["flag", "data", "raised"])
wrong = scores.score(lists, "wrong", ["data", "method"])["value"].unstack()
confirmed = scores.relative(lists, "confirmed", ["data"], ROBUST, TOP)
same = studies.short_refit_agreement()
helpers.values(
    targets=[targets.robust_set(results, name) for name in sets],
    clear=scores.CLEAR,
    refit_draws=REFIT_DRAWS,
    draws=Sampling().draws,
    same=same,
    bayes_only=tier_wrong["bayes_only"],
    all_agree=tier_wrong["all_agree"],
    size=scores.relative(results, "called", ["data"], ROBUST, DESEQ2)["value"],
    wrong={name: {"robust": row[ROBUST], "deseq2": row[DESEQ2]} for name, row in wrong.iterrows()},
)

claim = helpers.claim
tier_confirmed = scores.score(by_tier, "confirmed", ["data", "tier"])["value"].unstack()
ladder = tier_confirmed[["all_agree", "intermediate", "bayes_only"]]
claim((ladder.diff(axis=1).iloc[:, 1:] < 0).all(axis=None), "Confirmation falls down our tiers.")
claim((tier_wrong["bayes_only"] > 2 * tier_wrong["all_agree"]).all(), "A lone call is only a lead.")
claim(
    tier_confirmed.loc["yeast", ["frequentist_only", "weak"]].min() > ladder.loc["yeast"].min(),
    "On yeast the peers' own genes are confirmed more often than ours.",
)
unconfirmed = 1 - scores.score(by_flag, "confirmed", ["flag", "data", "raised"])["value"].unstack()
lift = (unconfirmed["yes"] / unconfirmed["no"]).drop("influential_block")
helpers.values(lift=lift.drop("calls_changed").agg(["min", "max"]))
claim((lift > 1.4).all(), "Flagged calls go unconfirmed more often.")
rates, sizes = flag_wrong["value"].unstack(), flag_wrong["whole"].unstack()
predicts = (rates["yes"] > 1.5 * rates["no"]).drop("influential_block")
claim(predicts.all(), "Flagged calls have more wrong signs.")
claim(
    (sizes.loc["prior_sensitive", "yes"] > 2 * sizes.loc["block_sensitive", "yes"]).all(),
    "The prior flag is the broad one.",
)
named, riskier = sizes.loc["influential_block"], (rates["yes"] > rates["no"])["influential_block"]
claim(
    (named["yes"] < 0.05 * named["no"]).all() and riskier["yeast"] and not riskier["pDC"],
    "Few calls have an influential block, and they are less safe only on yeast.",
)
claim((wrong[ROBUST] < wrong[DESEQ2] / 2).all(), "It has under half of DESeq2's wrong signs.")
claim(
    confirmed["value"].between(0.98, 1.02).all() and (wrong[ROBUST] > 0.45 * wrong[TOP]).all(),
    "The robust set replicates no better than as many of DESeq2's top genes.",
)
unflagged = (calls[["prior_sensitive", "block_sensitive"]] == "false").all(axis=1)
passing = calls[unflagged & (calls["tier"] == "all_agree")]
among = {"genes": passing, "wrong": passing[passing["call"] * passing["truth"] < 0]}
small = {name: (t["robust"] == "false").groupby(t["data"]).mean() for name, t in among.items()}
helpers.values(small=small)
claim(
    small["wrong"]["yeast"] > 3 * small["genes"]["yeast"] and small["genes"]["pDC"] < 0.01,
    "On yeast small changes are wrong several times as often; on pDC there are next to none.",
)
claim(same > 0.9, "Shorter refits hardly change the robust flag.")
