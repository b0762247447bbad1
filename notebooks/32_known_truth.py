# %% [markdown] tags=["airway"]
r"""
# Known answers in real noise

When nothing changes, our method calls something in {{ null.yeast.ours|words }} of {{ null_splits }} yeast splits and {{ null.pDC.ours|words }} of {{ null_splits }} pDC splits, against DESeq2's {{ null.yeast.deseq2|words }} and {{ null.pDC.deseq2|words }}.
When effects are planted, its 95% intervals cover {{ covered.yeast|percent }} and {{ covered.pDC|percent }} of them.
Its caution has a price: where only a few genes change, it finds {{ found.yeast|percent }} as many as DESeq2 in yeast, and only {{ found.pDC|percent }} as many in pDC.

Every experiment here takes {{ (2 * size)|words }} samples from one condition, each condition in turn, and divides them at random into two groups.
Within a condition no pDC sample has a partner, so these splits are unpaired and carry all the variation between people.

## Null splits

Every call in a null split is false, and we make one in fewer splits than DESeq2 does ({numref}`tab-null`).
The guards of our rule, which were chosen partly to lower that count, make no difference in these splits.
edgeR and voom do as well as we do or better, and with this few splits the intervals are wide.
With no true effects, an FDR of {{ fdr|fixed(2) }} should allow a call in one split of {{ (1 / fdr)|fixed(0) }}.

No method is safe from the worst splits ({numref}`fig-null`).
In one yeast split we call {{ worst.ours }} genes, of which {{ worst.robust|words }} are robust, and every peer calls at least {{ worst.least }}.
Such samples really do differ, in something other than the label, and no analysis of these samples alone can wholly tell that from a treatment.

:::{table} null
**False calls in {{ null_splits }} null splits of each data set**, with exact 95% intervals for the share.
*No guards* is our call rule without its two guards ({numref}`sec-model`).
:::

:::{figure} null
**False calls in each null split.** The splits are sorted for each method separately. The scale is logarithmic above one.
:::

## Many planted effects

Our intervals hold their level overall and in each third of expression, and come close among our calls ({numref}`fig-thinned`, {numref}`tab-thinned-thirds`).
The worst shape is the two-humped one in yeast, at {{ least|percent }}, and the peers fall short there too: when every gene changes, the size factors are poorly determined.
Among the calls of one shape and data set, coverage falls as low as {{ least_in_calls|percent }}.
To plant a fold change we discard reads at random from the group that is to be lower, which keeps the real noise, outliers and correlations {cite:p}`gerard2020`.
Size factors are estimated afterwards.
*Dense* log₂ effects are Student-t, with three degrees of freedom and scale 0.4.
*Sparse* ones touch a tenth of the genes, with an SD of 1.5.
*Skewed* ones touch a quarter, average two-fold, and four in five go up.
*Two-humped* ones change every gene about two-fold.

Coverage is an average over experiments, and single splits range from {{ coverage_range.min|percent }} to {{ coverage_range.max|percent }}.
A few splits like the worst null ones would lower it, and the interval over {{ thinned_splits|words }} splits per shape cannot allow for what it did not see.

Our power comes close to DESeq2's only when every yeast gene changes about two-fold.
Otherwise it is {{ power.yeast.min|percent }} to {{ power.yeast.max|percent }} of DESeq2's in yeast, and only {{ power.pDC.min|percent }} to {{ power.pDC.max|percent }} in the noisier pDC samples.
In return, fewer of our calls have no true effect at all: {{ empty.yeast.ours|percent(1) }} against {{ empty.yeast.deseq2|percent(1) }} in yeast and {{ empty.pDC.ours|percent(1) }} against {{ empty.pDC.deseq2|percent(1) }} in pDC, over the sparse and skewed shapes.
That share is a false discovery rate, which the s-value does not claim to control.

:::{figure} thinned
**Planted effects of four shapes.** Bars are 95% intervals over {{ thinned_splits|words }} splits, and the dotted lines mark 95%.
Power is the share of changed genes that are called in the right direction.
Shrunken DESeq2 has DESeq2's calls. Dense and two-humped effects leave no gene unchanged.
:::

:::{table} thinned-thirds
**Our 95% intervals by expression**, over all shapes, with 95% intervals over splits.
:::

Where every gene has a sign, our calls claim {{ signs.claimed|percent(2) }} wrong signs and have {{ signs.wrong|percent(2) }}.
That pools a poor result with good ones.
For dense effects in pDC the actual rate is up to {{ most_hopeful|fixed(1) }} times the claimed one, at the strictest threshold, where a few genes decide it; elsewhere it is below the claim ({numref}`fig-false-signs`).
The held-out yeast splits of {numref}`sec-held_out` are less kind.

:::{figure} false-signs
**Claimed against actual false sign rate**, for the two shapes in which every gene changes. The dotted line is equality.
:::

## A few large effects

When {{ changed|listing(conjunction="or") }} genes change four- to eight-fold, DESeq2 finds more of them than we do ({numref}`tab-few`).
The gap is small in yeast.
In pDC it is large, and lies mostly in the lower two thirds of expression, where we find {{ lower.ours|percent }} of the changed genes and DESeq2 {{ lower.deseq2|percent }}.
The likely reason is that with so few responders the learned prior is very narrow, and a large difference between three noisy samples and three others can also be read as a large dispersion.
The posterior keeps both readings, and the sign is then not sure enough for a call.
DESeq2 pays for its power there with {{ mistaken.deseq2 }} false calls against our {{ mistaken.ours }}.
Its list is {{ unchanged.deseq2|percent }} false, and ours {{ unchanged.ours|percent }}.
edgeR is more cautious still: it finds {{ edger.found|percent }} as many as DESeq2, with {{ edger.false|count("false call") }}.

Our model can close the gap only by calling genes that are far from sure.
Suppose that, in a split with any call, we also call every two-fold estimate with a local false sign rate of up to {{ loose.doubt|percent }}.
We then find {{ loose.found|percent }} as many as DESeq2, still with fewer false calls, {{ loose.false }}.
But {{ loose.added_false|percent }} of the genes so added are unchanged, and their intervals mostly include zero, so we leave them as leads.
A lab that expects a handful of responders in noisy samples should read the `frequentist_only` and `weak` tiers, and not our calls alone.

:::{table} few
**Changed genes that were called in the right direction**, summed over {{ few_splits|words }} splits for each number changed.
The most that a method could find is {{ few_splits|words }} times the number changed.
The last column counts calls of unchanged genes, in all those splits.
:::

A lone, well-expressed target is the case that the prior's wide component exists for.
In each yeast null split, with all its genes, we knocked down eight-fold one gene that had at least {{ well_expressed }} reads on average.
It was called in {{ knock.called }} of {{ null_splits }} splits, at a median of {{ knock.kept|fixed(2) }} times its true log fold change, and in {{ knock.alone }} splits it was the only call.
"""

# %%
import pandas as pd

import helpers
from candorseq.checks.calibration import THIRDS
from candorseq.peers import FDR
from candorseq.plots import validation as plots
from candorseq.validation import scores, targets, thinning
from candorseq.validation.methods import DESEQ2, EDGER, OURS, ROBUST, SHRUNKEN, UNGUARDED, VOOM
from candorseq.validation.studies import Studies
from candorseq.validation.tables import per_cent, score_table, tidy, with_interval

studies = Studies(helpers.run().cache, helpers.workers())
plan, sets, claim = studies.plan, [source.name for source in studies.sources], helpers.claim


def value(rows, measure, column="value"):
    return scores.score(rows, measure, ["data", "method"])[column].unstack()


def both(row):
    return {"ours": row[OURS], "deseq2": row[DESEQ2]}


null = studies.null()
any_call, calls = scores.any_call(null), scores.calls_per_split(null)
table = {
    "Splits with a call": any_call["splits"],
    "Share (%)": any_call.apply(with_interval, axis=1, write=per_cent(0)),
    "Median calls": any_call["median"],
    "Most calls": any_call["most"],
}
helpers.table("null", tidy(pd.DataFrame(table), null), {"Median calls": 1})
helpers.figure("null", plots.null_calls(calls))

with_call = any_call["splits"].astype(int).unstack()
by_split = calls["yeast"].unstack("method")
worst = by_split.loc[by_split.drop(columns=ROBUST).min(axis=1).idxmax()]
helpers.values(
    size=plan.null_size,
    fdr=FDR,
    null_splits=plan.null_splits,
    null={name: both(row) for name, row in with_call.iterrows()},
    worst={
        "least": worst[[DESEQ2, EDGER, VOOM]].min(),
        "ours": worst[OURS],
        "robust": worst[ROBUST],
    },
)
claim(
    (with_call[[OURS, EDGER, VOOM]].max(axis=1) < with_call[DESEQ2]).all(),
    "DESeq2 makes a call in the most null splits.",
)
claim(
    (with_call[[EDGER, VOOM]].max(axis=1) <= with_call[OURS]).all(),
    "edgeR and voom do as well as we do, or better.",
)
claim(
    worst.drop([ROBUST, UNGUARDED]).min() > 50,
    "In the worst null split every method calls many genes.",
)
claim((with_call[UNGUARDED] == with_call[OURS]).all(), "The guards spare no null split.")

# %%
thinned = studies.thinned()
ours, callers = thinned[thinned["method"] == OURS], thinned[thinned["method"] != SHRUNKEN]
by_shape = ["data", "setting", "method"]
panels = {
    "Coverage (%)": scores.score(thinned, "coverage", by_shape),
    "Coverage in calls (%)": scores.score(thinned, "call_coverage", by_shape),
    "Power (%)": scores.score(callers, "power", by_shape),
    "Calls with no effect (%)": scores.score(callers, "no_effect", by_shape),
}
marks = {"Coverage (%)": 0.95, "Coverage in calls (%)": 0.95}
helpers.figure("thinned", plots.score_grid(panels, list(thinning.SHAPES), "Effects", marks))
columns = {
    "Coverage (%)": ("coverage", per_cent(1)),
    "Calls": ("called", None),
    "Coverage in calls (%)": ("call_coverage", per_cent(1)),
}
ordered = ours.sort_values("expression", kind="stable")
helpers.table("thinned-thirds", score_table(ordered, ["data", "expression"], columns))

signed = thinned["setting"].isin(["dense", "two-humped"])
all_signed = thinned[signed & (thinned["method"] == OURS)]
curves = scores.false_sign_curve(all_signed, [0.002, 0.005, 0.01, 0.02, 0.05, 0.1])
helpers.figure("false-signs", plots.false_signs(curves))

covered, empty = value(ours, "coverage")[OURS], value(thinned[~signed], "no_effect")
single = scores.score(ours.assign(one=ours["split"]), "coverage", ["data", "setting", "one"])
signs = {m: scores.score(all_signed, m, ["method"])["value"].item() for m in ("claimed", "wrong")}
helpers.values(
    thinned_splits=plan.thinned_splits,
    covered=covered,
    least_in_calls=panels["Coverage in calls (%)"]["value"].xs(OURS, level="method").min(),
    coverage_range=single["value"].agg(["min", "max"]),
    empty={name: both(row) for name, row in empty.iterrows()},
    signs=signs,
)
coverage_targets = [targets.coverage(thinned, name) for name in sets]
claim(all(target.met for target in coverage_targets), "Our intervals hold their level.")
shape_coverage = panels["Coverage (%)"]["value"].unstack()
hardest = shape_coverage.loc["yeast", "two-humped"]
claim(
    shape_coverage[OURS].min() == hardest[OURS] and hardest.max() < 0.94,
    "Coverage is worst for two-humped effects in yeast, where the peers fall short too.",
)
power = panels["Power (%)"]["value"].unstack()
power = power[OURS] / power[DESEQ2]
lower_power = power.drop(("yeast", "two-humped"))
claim(
    power["yeast", "two-humped"] > 0.95 > lower_power.max(),
    "Our power nears DESeq2's only for two-humped effects in yeast.",
)
claim((empty[OURS] < empty[DESEQ2]).all(), "Fewer of our calls have no true effect.")
hopeful = (curves["value"] / curves.index.get_level_values("limit")).unstack("limit")
worst_series = hopeful.loc["pDC", "dense"]
claim(
    worst_series.idxmax() == hopeful.columns.min()
    and worst_series.max() > 1 > hopeful.drop(("pDC", "dense")).max(axis=None),
    "Only dense effects in pDC have more wrong signs than claimed, most at the strictest limit.",
)
helpers.values(
    least=hardest[OURS],
    power=lower_power.groupby("data").agg(["min", "max"]).to_dict("index"),
    most_hopeful=worst_series.max(),
)

# %%
few, knocked = studies.few_changed(), studies.knocked_down()
right = scores.score(few, "power", ["data", "method", "setting"])
table = right["part"].unstack().rename(columns=lambda n: f"{n} changed")
table["False calls"] = scores.score(few, "no_effect", ["data", "method"])["part"]
helpers.table("few", tidy(table, few))

power, false = value(few, "power"), value(few, "no_effect", "part").astype(int).loc["pDC"]
found = power[OURS] / power[DESEQ2]
top_third = few["expression"] == THIRDS[-1]
lower, upper = (value(few[rows], "power").loc["pDC"] for rows in (~top_third, top_third))
LOOSE = 0.2
looser = scores.loosened(few[few["method"] == OURS], LOOSE)
true_calls = value(few, "power", "part").loc["pDC"]
loose_true, loose_false = (
    value(looser, m, "part").loc["pDC", OURS] for m in ("power", "no_effect")
)
added_true, added_false = loose_true - true_calls[OURS], loose_false - false[OURS]
loose = {
    "doubt": LOOSE,
    "found": loose_true / true_calls[DESEQ2],
    "false": int(loose_false),
    "added_false": added_false / (added_true + added_false),
}
knock = targets.knock_down_summary(knocked)
knock_target = targets.knock_down(knocked, "yeast")
helpers.values(
    changed=plan.changed,
    few_splits=plan.few_splits,
    found=found,
    edger={"found": power.loc["pDC", EDGER] / power.loc["pDC", DESEQ2], "false": false[EDGER]},
    loose=loose,
    lower=both(lower),
    mistaken=both(false),
    unchanged=both(false / (false + true_calls)),
    well_expressed=thinning.WELL_EXPRESSED,
    knock={
        "called": knock["called"].sum(),
        "kept": knock["kept"].median(),
        "alone": (knock["others"] == 0).sum(),
    },
    targets=[
        *(targets.null_calls(null, name) for name in sets),
        *coverage_targets,
        *(targets.few_changed(few, name) for name in sets),
        knock_target,
    ],
)
claim(0.85 < found["yeast"] < 1 and found["pDC"] < 0.7, "DESeq2 finds more, far more in pDC.")
claim(
    lower[DESEQ2] - lower[OURS] > 2 * (upper[DESEQ2] - upper[OURS]),
    "The gap lies mostly in the lower two thirds of expression.",
)
claim(
    true_calls[EDGER] < true_calls[OURS] and false[EDGER] <= false[OURS] < false[DESEQ2] / 10,
    "DESeq2 makes far more false calls than we do, and edgeR is more cautious still.",
)
claim(
    loose["found"] > 0.9 and loose["false"] < false[DESEQ2] and loose["added_false"] > 0.5,
    "A far looser rule closes the gap, but most of what it adds is false.",
)
claim(knock["called"].mean() > 0.7, "A lone knock-down is usually called.")
