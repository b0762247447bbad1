# %% [markdown] tags=["airway"]
r"""
# Held-out samples

Judged by samples that it never saw, our estimate has a smaller error than any peer's, in both experiments, though by only a few per cent.
Our calls have the wrong sign less often than DESeq2's: {{ wrong.yeast.ours|percent(2) }} against {{ wrong.yeast.deseq2|percent(2) }} on yeast, which is within the noise, and {{ wrong.pDC.ours|percent(2) }} against {{ wrong.pDC.deseq2|percent(2) }} on pDC.
We pay for that by making {{ (1 - calls.yeast)|percent }} and {{ (1 - calls.pDC)|percent }} fewer.

## The yardstick

Each split gives the methods {{ sizes|listing(conjunction="or") }} samples per group; for pDC these are whole pairs.
All the other samples supply the *held-out estimate*, the log₂ ratio of the two groups' mean normalised counts.
It uses no prior, dispersion or weight, so it borrows from none of the methods that it judges.

It is noisy too: its median standard error, by jackknife, is {{ noise.yeast|fixed(2) }} for yeast and {{ noise.pDC|fixed(2) }} for pDC.
That noise is independent of the samples analysed, so it inflates every method's error and can be allowed for in two ways.
We subtract its variance from the squared error.
And beside the calls whose sign differs from the held-out one, which overstates the mistakes, we count those that it *contradicts* by more than {{ clear|fixed(0) }} standard errors, which understates them.

## Error of the fold change

Our mean absolute error is {{ ratio.pDC }} times that of shrunken DESeq2 on pDC and {{ ratio.yeast }} times on yeast ({numref}`tab-held-out-error`).
Shrinking at all matters more than how: both beat the three unshrunk estimates, above all for few samples and low counts ({numref}`fig-held-out-size`, {numref}`fig-held-out-expression`).
The methods agree about equally well with the held-out samples on which genes have the largest effects, except that shrunken DESeq2 trails on pDC.

:::{table} held-out-error
**Estimates against held-out samples**, over all group sizes, with 95% intervals over splits.
Errors are in log₂ units, and the squared error has the held-out noise taken out.
*Top genes* is the share of the {{ top|percent }} largest absolute estimates that are also among the largest held-out ones, with the same sign.
*One scale* and *Unadjusted* are our model with a part taken out, as described below.
:::

:::{figure} held-out-size
**Held-out results by group size.** Bars are 95% intervals over {{ splits|words }} splits.
Error is shown relative to shrunken DESeq2 on the same splits, which has DESeq2's calls.
For pDC, larger groups leave fewer donors to judge by, which alone raises the share of differing signs.
:::

:::{figure} held-out-expression
**Held-out results by thirds of expression**, over all group sizes. Bars are 95% intervals over splits.
Error is relative to shrunken DESeq2, and top genes are ranked within each third.
:::

## Wrong signs

Our share of wrong signs is {{ wrong_ratio.yeast }} times DESeq2's on yeast and {{ wrong_ratio.pDC }} times on pDC, and below edgeR's and voom's too ({numref}`tab-held-out-calls`).
The gain does not come only from the shorter list.
If each split takes as many of our surest genes as DESeq2 calls, {{ matched.yeast|percent(2) }} have the wrong sign on yeast and {{ matched.pDC|percent(2) }} on pDC.

The errors come in bursts: the worst {{ worst|words }} of the {{ trials }} yeast splits hold {{ burst|percent }} of ours.
That is what one expects when something shared by many genes, such as the state of a culture, happens to line up with the groups.
A prior learned from all genes would take that for evidence that many genes respond, and grow bolder.
The s-value treats genes as independent and so cannot see it: it promises at most {{ svalue|percent(1) }} wrong signs, and both experiments show more than twice that.

:::{table} held-out-calls
**Calls against held-out samples**, over all group sizes, with 95% intervals over splits.
A call is *contradicted* when the held-out estimate has the other sign by more than {{ clear|fixed(0) }} standard errors.
:::

## What each part of the model does

*Unadjusted* is our model with no allowance for shared noise: no shift, and no widening ({numref}`sec-model-shared`).
Against it, the full model has {{ parts.unadjusted.error.yeast }} times the error on yeast, whose cultures share much of their noise, and {{ parts.unadjusted.error.pDC }} times on pDC.
Its share of wrong signs is {{ parts.unadjusted.wrong.yeast }} and {{ parts.unadjusted.wrong.pDC }} times as large.
So the allowance is what puts our error below shrunken DESeq2's on yeast, and it does nothing for pDC.
It is a bet that pays on average: it raised the error in {{ worsened }} of the {{ trials }} yeast splits.

*One scale* is our model with a single learned scale for every gene.
Against it, the full model has {{ parts.one_scale.error.yeast }} times the error on yeast and {{ parts.one_scale.error.pDC }} times on pDC.
It makes {{ parts.one_scale.called.yeast }} and {{ parts.one_scale.called.pDC }} times as many calls, with {{ parts.one_scale.wrong.yeast }} and {{ parts.one_scale.wrong.pDC }} times the share of wrong signs.
At equal numbers of genes it is no worse: in lists as long as DESeq2's, one scale has {{ matched_one.yeast|percent(2) }} and {{ matched_one.pDC|percent(2) }} wrong.
So letting the scale follow expression and dispersion mainly buys calls.
"""

# %%
import pandas as pd

import helpers
from candorseq.checks.calibration import THIRDS
from candorseq.plots.validation import score_grid
from candorseq.settings import CallRule
from candorseq.validation import scores, targets
from candorseq.validation.methods import (
    DESEQ2,
    EDGER,
    ONE_SCALE,
    OURS,
    ROBUST,
    SHRUNKEN,
    UNADJUSTED,
    VOOM,
)
from candorseq.validation.studies import Studies
from candorseq.validation.tables import decimal, per_cent, score_table, with_interval

studies = Studies(helpers.run().cache, helpers.workers())
plan, sets = studies.plan, [source.name for source in studies.sources]
results = studies.held_out()
results = results[results["method"] != ROBUST]
callers = results[results["method"] != SHRUNKEN]

columns = {
    "Absolute error": ("error", decimal(3)),
    "Squared error": ("squared_error", decimal(3)),
    "Top genes (%)": ("top", per_cent(0)),
}
helpers.table("held-out-error", score_table(scores.with_top(results), ["data", "method"], columns))
columns = {
    "Genes called (%)": ("called", per_cent(1)),
    "Wrong sign (%)": ("wrong", per_cent(2)),
    "Contradicted (%)": ("contradicted", per_cent(2)),
}
helpers.table("held-out-calls", score_table(callers, ["data", "method"], columns))


def panels(across, within=()):
    by = ["data", across]
    others = [name for name in results["method"].unique() if name != SHRUNKEN]
    error = {name: scores.relative(results, "error", by, name, SHRUNKEN) for name in others}
    return {
        "Relative error": pd.concat(error, names=["method"]).reorder_levels([*by, "method"]),
        "Genes called (%)": scores.score(callers, "called", [*by, "method"]),
        "Wrong signs (%)": scores.score(callers, "wrong", [*by, "method"]),
        "Top genes (%)": scores.score(scores.with_top(results, within), "top", [*by, "method"]),
    }


marks = {"Relative error": 1}
by_size, by_third = panels("setting"), panels("expression", ["expression"])
helpers.figure("held-out-size", score_grid(by_size, plan.sizes, "Samples per group", marks))
helpers.figure("held-out-expression", score_grid(by_third, THIRDS, "Expression", marks))


# %%
def value(measure, rows=results):
    return scores.score(rows, measure, ["data", "method"])["value"].unstack()


def against(peer, measure):
    return scores.relative(results, measure, ["data"], OURS, peer)


def written(ratios, decimals=2):
    return ratios.apply(with_interval, axis=1, write=decimal(decimals))


error, wrong, called = value("error"), value("wrong"), value("called")
top = value("top", scores.with_top(results))
same_length = [scores.as_many(results, name, DESEQ2, name) for name in (OURS, ONE_SCALE)]
matched = value("wrong", pd.concat(same_length))
yeast = results[results["data"] == "yeast"]
ours = yeast[yeast["method"] == OURS]
mistakes = (ours["call"] * ours["truth"] < 0).groupby([ours["setting"], ours["split"]]).sum()
errors = (yeast["estimate"] - yeast["truth"]).abs()
errors = errors.groupby([yeast["setting"], yeast["split"], yeast["method"]]).mean().unstack()
worsened = (errors[OURS] > errors[UNADJUSTED]).sum()
WORST = 6
burst = mistakes.nlargest(WORST).sum() / mistakes.sum()

helpers.values(
    targets=[
        judge(results, name) for judge in (targets.error, targets.wrong_signs) for name in sets
    ],
    sizes=plan.sizes,
    splits=plan.held_out_splits,
    clear=scores.CLEAR,
    top=scores.TOP_SHARE,
    svalue=CallRule().svalue,
    noise=results.groupby("data")["truth_se"].median(),
    ratio=written(against(SHRUNKEN, "error"), 3),
    wrong={name: {"ours": row[OURS], "deseq2": row[DESEQ2]} for name, row in wrong.iterrows()},
    wrong_ratio=written(against(DESEQ2, "wrong")),
    calls=called[OURS] / called[DESEQ2],
    matched=matched[OURS],
    matched_one=matched[ONE_SCALE],
    worst=WORST,
    trials=len(mistakes),
    burst=burst,
    parts={
        part: {name: written(against(simpler, name)) for name in ("error", "called", "wrong")}
        for part, simpler in {"one_scale": ONE_SCALE, "unadjusted": UNADJUSTED}.items()
    },
    worsened=worsened,
)

claim, unshrunk = helpers.claim, [DESEQ2, EDGER, VOOM]
lead = error[OURS] / error[[SHRUNKEN, *unshrunk]].min(axis=1)
claim(lead.between(0.93, 1).all(), "Our error is below every peer's, by a few per cent.")
claim(
    (error[[OURS, SHRUNKEN]].max(axis=1) < 0.97 * error[unshrunk].min(axis=1)).all(),
    "Both shrunken estimates beat the unshrunk ones.",
)
claim(
    (top[[OURS, *unshrunk]].agg(lambda row: row.max() - row.min(), axis=1) < 0.05).all()
    and top.loc["pDC"].idxmin() == SHRUNKEN,
    "Top genes agree about equally well, except for shrunken DESeq2 on pDC.",
)
claim((wrong[OURS] < wrong[unshrunk].min(axis=1)).all(), "We make the fewest sign errors.")
claim(against(DESEQ2, "wrong").loc["yeast", "high"] > 1, "On yeast that is within the noise.")
claim((called[OURS] < called[DESEQ2]).all(), "We make fewer calls than DESeq2.")
claim((matched[OURS] < wrong[DESEQ2]).all(), "We also err less in lists as long as DESeq2's.")
claim(burst > 0.5, "Sign errors come in bursts.")
claim((wrong[OURS] > 2 * CallRule().svalue).all(), "There are over twice the promised errors.")
allowance = error[OURS] / error[UNADJUSTED]
claim(
    allowance["yeast"] < 0.99 < allowance["pDC"]
    and error.loc["yeast", UNADJUSTED] > 0.99 * error.loc["yeast", SHRUNKEN],
    "The allowance for shared noise gives the lead on yeast, and does nothing for pDC.",
)
claim(0 < worsened < len(errors) / 2, "The allowance pays on average, and not always.")
claim(
    (error[OURS] / error[ONE_SCALE]).between(0.95, 1.005).all()
    and (called[OURS] > 1.1 * called[ONE_SCALE]).all(),
    "The prior's trend mainly buys calls.",
)
claim((matched[OURS] < 1.1 * matched[ONE_SCALE]).all(), "At equal length the trend is no worse.")
