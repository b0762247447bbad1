# %% [markdown]
r"""
# Robust patterns on microarrays

On slides with known answers the pattern model calls {{ ours.positive }} of {{ positives }} positive controls and {{ ours.negative }} of {{ negatives }} negative ones.
It is not the most repeatable method: between two halves of another experiment its calls agree less well than those of {{ winner }}.
{% if "patterns" in pages %}
{numref}`sec-patterns` explains the model.
{% endif %}
Here we try it on the kind of data that it was made for {cite:p}`gottardo2006`, beside five classical methods.

## Five comparators

All methods get the same centred log₂ values.
The *t-test* judges each gene's log ratios alone, at $p < {{ alpha|fixed(2) }}$; *Bonferroni t* divides that threshold by the number of genes.
*SAM* {cite:p}`tusher2001` adds a constant to every standard error, so that a variance that is small by luck cannot make a gene significant, and finds its threshold by flipping the signs of slides; we allow a median false discovery rate of {{ sam_fdr|fixed(1) }}.
*EBarrays* {cite:p}`kendziorski2003` is a mixture over patterns like ours, in two forms: Normal log intensities around Normal means, or Gamma intensities with Gamma rates.
Both give all genes one coefficient of variation, and know nothing of outliers or of pairs.
EBarrays and the pattern model call a gene at a probability above 0.5.

## Controls

The pattern model separates the controls, where the plain tests either call too much or too little ({numref}`tab-arrays-controls`).
The data are four two-colour slides of {{ spots }} spots, which compare T cells one hour after infection with HIV-1 to uninfected ones {cite:p}`vantwout2003`.
The viral genes must differ, and the spots from other species cannot {cite:p}`dean2005`.

Two slides have their dyes swapped, and the dyes' bias depends on intensity ({numref}`fig-arrays-controls`).
The swap cancels the bias from a gene's mean but leaves it in the variance, so we remove each channel's trend with intensity before fitting.
With this step the least certain positive control has a probability of {{ weakest.default|fixed(2) }}, and without it {{ weakest.bent|fixed(2) }}.
The default run has {{ chains|words }} chains of {{ draws }} draws; its shared parameters reach $\hat R \le {{ rhat|fixed(2) }}$.

:::{table} arrays-controls
**Calls on the slides with controls.** The last three rows change one thing in the pattern model, and come from shorter runs.
The truth about the other spots is unknown.
:::

:::{figure} arrays-controls
**Infected against uninfected T cells.** (a) Each slide's median log ratio in twenty bands of intensity, before (solid) and after (dotted) the trends are removed.
(b) All spots, with the controls and the pattern model's calls.
:::

This is an easy test, since the viral genes change some {{ typical_fold|round(-1)|int }}-fold at the median, and EBarrays passes it too.
Nor is it a blind one: we added the removal of trends after seeing a control missed without it.

## Outlying spots

The weights expose spots on which one slide contradicts the other three ({numref}`fig-arrays-weights`).
In {{ outlying }} spots a slide has a weight under {{ outlying_weight|fixed(2) }}.
The slides' degrees of freedom range from {{ df.min|fixed(1) }} to {{ df.max|fixed(1) }}, so none has Gaussian errors.

:::{figure} arrays-weights
**The three spots with the lowest weights.** Lines join the two channels of a slide, which share a weight.
:::

Whether discounting helps can be measured only where the truth is known.
We simulated {{ simulated }} genes on four slides, a fifth of them changed, and moved one value eight-fold in three genes out of ten.
The mean squared error of the probabilities is then {{ brier.spoiled.t|fixed(3) }} with $t$ errors and {{ brier.spoiled.gaussian|fixed(3) }} with Gaussian ones.
Without the outliers it is {{ brier.clean.t|fixed(3) }} and {{ brier.clean.gaussian|fixed(3) }}.

## Do two halves agree?

Apart from the pattern model under its published prior, {{ winner }} has the highest share of calls that both halves make, at {{ best|percent }} against the pattern model's {{ halves["Pattern model"].agreement|percent }} ({numref}`tab-arrays-halves`).
This is the criterion of {cite:t}`gottardo2006`, on the same laboratory's experiment at 24 hours, with {{ late_spots }} spots.
We analyse slides 1 and 3 apart from slides 2 and 4.
The source does not record the dyes, but the log ratios correlate within slides 1 and 2 and within 3 and 4, so each half should hold one slide of each orientation.

:::{table} arrays-halves
**Agreement between halves of the HIV replicates.** Agreement is the share of spots called in either half that are called in both.
The last column counts the spots among the {{ top }} best ranked in both halves, which needs no threshold.
The last row is the pattern model with the prior on means of the published software.
:::

With two slides a gene's variance has one degree of freedom, and the $t$-test is nearly a lottery.
Every method that shares information between genes does far better.
Among those, the criterion rewards caution: a method that calls only the enormous changes agrees with itself.
The published prior is cautious in this way, and agrees in {{ halves["Published prior"].agreement|percent }} of its calls; ours admits smaller effects, finds more in both halves, and pays with more calls in only one.
Their ranks differ much less than their calls.

Agreement is not truth.
The slides are technical replicates of one preparation of RNA, so an artefact of that preparation repeats perfectly.
Two slides are also the least that the model can use, and its shared parameters mix slowly there, with $\hat R$ up to {{ halves_rhat.ours|fixed(2) }} under our prior and {{ halves_rhat.published|fixed(2) }} in the shorter runs under the published one, so both rows of counts are approximate.
We chose the Cauchy prior on effects after a lighter-tailed one had done badly on these halves.

## Three kinds of tumour

In a study of hereditary breast cancer {cite:p}`hedenfalk2001`, the genes that differ set either the BRCA1 or the BRCA2 carriers apart, and almost none the sporadic cases ({numref}`tab-arrays-tumours`).
The {{ tumours }} tumours were each measured against a common reference, so the arrays are independent, and three groups allow five patterns.
A test of equality would say only that {{ tumour_calls }} genes differ somehow; the patterns say how ({numref}`fig-arrays-tumours`).
Both forms of EBarrays lead to the same conclusion.

:::{table} arrays-tumours
**The five patterns among {{ tumour_genes }} genes.** A bar separates groups with different means.
The share is the pattern model's estimate with its 95% interval; the other columns count genes whose probability of the pattern exceeds 0.5.
:::

:::{figure} arrays-tumours
**The most probable gene of each of the three commonest patterns.** Each point is a tumour. The source gives row numbers and no gene names.
:::

The shares depend on the prior: its scale sits at its lower bound here, so genes with smaller differences are counted as equal.
A gene that changes a little in two groups is likewise given to a simpler pattern.
The intervals treat genes as independent, which in tumours they are not, and so are too narrow.

The data come from the Bioconductor packages nudge and bridge and the R package mixvconc, all under the GPL.
"""

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

import helpers
from candorseq import downloads
from candorseq.pattern import api, comparison
from candorseq.pattern.centring import centred
from candorseq.pattern.chain import Model
from candorseq.pattern.ebarrays import ebarrays
from candorseq.pattern.mean_priors import LOG_EFFECT_SCALE
from candorseq.pattern.measurements import prepare
from candorseq.pattern.partitions import pattern_names
from candorseq.pattern.posterior import sample_patterns
from candorseq.pattern.result import OUTLYING_WEIGHT
from candorseq.pattern.simulation import brier_score, simulate, with_outliers
from candorseq.plots import patterns as plots
from candorseq.settings import Question, Sampling

SLIDES = Question("condition", "control", block="slide")
DEFAULT, MEDIUM, SHORT = (
    Sampling(draws=api.DRAWS),
    Sampling(chains=2, draws=1200),
    Sampling(chains=2, draws=450),
)
TOP, SIMULATED = 50, 1000
cache = helpers.run().cache


def fit(data, sampling, extend=False, **variant):
    return cache.call(sample_patterns, data, Model(**variant), sampling, helpers.workers(), extend)


def verdict(posterior):
    return comparison.Verdict(posterior.differential > 0.5, posterior.differential)


# %%
early, labels = downloads.hiv_nudge(), downloads.hiv_nudge_controls()
data, _, _ = prepare(early, SLIDES, logged=False)
bent = replace(data, values=centred(np.log2(early.counts.to_numpy()), data.condition))
posterior = fit(data, DEFAULT, extend=True)
verdicts = comparison.six_methods(data, posterior.differential) | {
    "Published prior": verdict(fit(data, SHORT, prior="published")),
    "Gaussian errors": verdict(fit(data, SHORT, robust=False)),
    "Trends left in": verdict(fit(bent, SHORT)),
}
calls = pd.DataFrame({name: found.called for name, found in verdicts.items()}, labels.index)
calls = calls.groupby(labels).sum().T[["positive", "negative", "none"]].rename_axis("Method")
sizes, positive = labels.value_counts(), (labels == "positive").to_numpy()
headings = [f"Of {sizes[kind]} {kind} controls" for kind in ("positive", "negative")]
helpers.table("arrays-controls", calls.set_axis([*headings, "Of the other spots"], axis=1))
helpers.figure("arrays-controls", plots.controls(bent, data, posterior.differential, labels))

ours = calls.loc["Pattern model"]
weakest = {
    "default": posterior.differential[positive].min(),
    "bent": verdicts["Trends left in"].score[positive].min(),
}
helpers.values(
    ours=ours,
    positives=sizes["positive"],
    negatives=sizes["negative"],
    spots=len(labels),
    alpha=comparison.ALPHA,
    sam_fdr=comparison.SAM_FDR,
    weakest=weakest,
    chains=DEFAULT.chains,
    draws=posterior.draws,
    rhat=posterior.shared["rhat"].max(),
    typical_fold=2 ** np.median(posterior.differences[positive]),
)
helpers.claim(posterior.converged, "The default run converges.")
helpers.claim(
    ours["positive"] == sizes["positive"] and ours["negative"] <= 1,
    "The pattern model separates the controls.",
)
helpers.claim(
    calls.loc["t-test", "none"] > 100 and calls.loc["Bonferroni t", "positive"] < 7,
    "The plain tests call too much or too little.",
)
helpers.claim(
    calls.filter(like="EBarrays", axis=0)["positive"].min() == sizes["positive"],
    "EBarrays passes too.",
)
helpers.claim(weakest["bent"] < 0.5, "A control is missed when the trends stay in.")

# %%
lowest = posterior.weights.min(axis=1)
spots = {labels.index[spot]: spot for spot in np.argsort(lowest)[:3]}
helpers.figure("arrays-weights", plots.weighted_values(data, posterior, spots))
df = posterior.shared["mean"].filter(like="df[")

clean, truth = simulate(SIMULATED, correlation=0.6)
brier = {
    name: {
        errors: brier_score(fit(values, SHORT, robust=errors == "t").differential, truth > 0)
        for errors in ("t", "gaussian")
    }
    for name, values in {"clean": clean, "spoiled": with_outliers(clean, 0.3, size=3)[0]}.items()
}
helpers.values(
    outlying=(lowest < OUTLYING_WEIGHT).sum(),
    outlying_weight=OUTLYING_WEIGHT,
    df=df.agg(["min", "max"]),
    simulated=SIMULATED,
    brier=brier,
)
helpers.claim(df.max() < 15, "No slide has Gaussian errors.")
helpers.claim(brier["spoiled"]["t"] < brier["spoiled"]["gaussian"], "Discounting outliers helps.")

# %%
late, halves, rhats = downloads.hiv(), [], []
for others in (["2", "4"], ["1", "3"]):
    left_out = tuple(late.sheet.index[late.sheet["slide"].isin(others)])
    half, _, _ = prepare(late, replace(SLIDES, exclude=left_out), logged=False)
    fits = fit(half, MEDIUM), fit(half, SHORT, prior="published")
    halves.append(comparison.six_methods(half, fits[0].differential))
    halves[-1]["Published prior"] = verdict(fits[1])
    rhats.append([found.shared["rhat"].max() for found in fits])
agreement = comparison.agreement(*halves, TOP).rename_axis("Method")
shown = {"both": "Both halves", "one": "One half only", "agreement": "Agreement"}
shown["top"] = f"Top {TOP} shared"
helpers.table("arrays-halves", agreement[list(shown)].rename(columns=shown), {"Agreement": "%"})

six = agreement["agreement"].drop("Published prior")
helpers.values(
    halves=agreement.to_dict("index"),
    winner=six.idxmax(),
    best=six.max(),
    top=TOP,
    late_spots=len(late.counts),
    halves_rhat=pd.DataFrame(rhats, columns=["ours", "published"]).max(),
)
ratios = np.log(late.counts.to_numpy()[:, :4] / late.counts.to_numpy()[:, 4:])
likest = (np.corrcoef(ratios.T) - np.eye(4)).argmax(axis=1)
helpers.claim(list(likest) == [1, 0, 3, 2], "Slides 1 and 2 go together, as do 3 and 4.")
helpers.claim(six.idxmax() != "Pattern model", "The pattern model is not the most repeatable.")
sharing = agreement.drop(["t-test", "Bonferroni t"])
helpers.claim(
    sharing["agreement"].min() > 2 * six["t-test"], "Sharing information beats the t-test by far."
)
helpers.claim(
    (agreement.loc["Pattern model"] > agreement.loc["Published prior"])[["both", "one"]].all(),
    "Our prior makes more calls than the published one, in both halves and in one.",
)
helpers.claim(sharing["top"].max() < 1.5 * sharing["top"].min(), "The ranks agree about equally.")

# %%
tumours = downloads.hedenfalk()
data, _, _ = prepare(tumours, Question("condition"), logged=False)
posterior, names = fit(data, MEDIUM, extend=True), pattern_names(data.levels)
shares = posterior.shared.loc[[f"share[{name}]" for name in names]]
probabilities = {
    "Pattern model": posterior.probabilities,
    "EBarrays, lognormal": ebarrays(data, "lognormal-normal").probabilities,
    "EBarrays, gamma": ebarrays(data, "gamma-gamma").probabilities,
}
counts = pd.DataFrame({name: (p > 0.5).sum(axis=0) for name, p in probabilities.items()}, names)
table = counts.rename(index=lambda name: name.replace("=", " = ").replace("|", " | "))
table.insert(
    0, "Share", [f"{s.mean:.1%} ({s.lower:.1%} to {s.upper:.1%})" for s in shares.itertuples()]
)
helpers.table("arrays-tumours", table.rename_axis("Pattern"))

leaders = posterior.probabilities.argmax(axis=0)[np.argsort(-shares["mean"].to_numpy())[:3]]
examples = {tumours.counts.index[gene]: gene for gene in leaders}
helpers.figure("arrays-tumours", plots.weighted_values(data, posterior, examples))
helpers.values(
    tumours=len(data.units),
    tumour_genes=len(data.values),
    tumour_calls=(posterior.differential > 0.5).sum(),
)
helpers.claim(posterior.converged, "The chains for the tumours converge.")
carriers = counts.loc[["BRCA1=sporadic|BRCA2", "BRCA1|BRCA2=sporadic"]].min()
helpers.claim(
    (carriers > 10 * counts.loc["BRCA1=BRCA2|sporadic"]).all(),
    "By all three methods, genes set the carriers apart and not the sporadic cases.",
)
floor = np.exp(LOG_EFFECT_SCALE[0]) * data.standard_error()
helpers.claim(
    posterior.shared.loc["effect_scale", "mean"] < 1.05 * floor, "The scale sits at its bound."
)
