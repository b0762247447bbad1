# %% [markdown]
r"""
# The model and its priors

Each gene has its own negative-binomial regression, and the genes share priors that are learned from all {{ genes }} of them.
The likelihood is the one that DESeq2 and edgeR use {cite:p}`love2014,mccarthy2012`.
They estimate an effect at one value of the gene's dispersion, whereas we average over every dispersion that its {{ samples|words }} counts allow.
The model is defined by the Stan program `stan/negative_binomial.stan` {cite:p}`carpenter2017`.
Logarithms in the equations are natural; fold changes are reported in log₂ units.

## One gene

The raw count of gene $g$ in sample $i$ has mean $\mu_{gi}$, and a dispersion $\alpha_g$ that measures variation between replicates beyond that of counting:

$$
y_{gi} \sim \text{NegativeBinomial}(\mu_{gi}, \alpha_g), \qquad \operatorname{Var}(y_{gi}) = \mu_{gi} + \alpha_g \mu_{gi}^2 ,
$$ (eq-model-counts)

$$
\log \mu_{gi} = \log s_i + a_g + (b_g + d_g)\, x_i{% if terms %} + z_i^\top c_g{% endif %} .
$$ (eq-model-mean)

Here $s_i$ is the size factor{% if lengths %}, times the gene's length correction in that sample{% endif %}, and $a_g$ is the gene's level.
The *effect* $b_g$ is the log fold change that we want: {% if airway %}dexamethasone against untreated{% else %}{{ comparison }}{% endif %}.
The *shift* $d_g$ is a fixed allowance for noise that genes share ({numref}`sec-model-shared`).
{% if plain_contrast %}
The contrast $x_i$ is $-\frac12$ in the reference group and $+\frac12$ in the other{% if uncompared %}; it is 0 in the samples of further groups, which have free means and inform only the dispersion and the other terms{% endif %}.
{% else %}
The contrast $x_i$ is centred on zero, and scaled so that $b_g$ is that difference.
{% endif %}
{% if terms %}
The vector $z_i$ holds what we adjust for ({% if airway %}the donor{% else %}{{ terms|listing }}{% endif %}), with coefficients $c_g$.
Factors have an orthonormal sum-to-zero coding{% if numeric %}, and numeric terms are standardised{% endif %}.
{% endif %}
No group{% if block %} and no donor{% endif %} is a baseline in this coding, so naming the other group as the reference changes only the sign of $b_g$.
With the usual 0/1 coding the prior on $a_g$ would bear on one group alone, and the size of an effect could depend on which was named first.

The level{% if terms %} and the other terms get vague priors{% else %} gets a vague prior{% endif %}, where $m_g$ is the log of the gene's mean normalised count and a Normal is written with its SD:

$$
a_g \sim \text{Normal}(m_g, {{ nuisance_sd }}){% if terms %}, \qquad c_{gk} \sim \text{Normal}(0, {{ nuisance_sd }}){% endif %} .
$$ (eq-model-nuisance)

## What the genes share

With {{ residual_df|count("residual degree") }} of freedom, a gene's own counts {% if residual_df < 20 %}say little about its dispersion{% else %}go far to settle its dispersion, and the prior matters less{% endif %}.
The log dispersion varies about a trend $f$ in expression:

$$
\log \alpha_g \sim \text{Normal}\big(f(m_g), \sigma\big) .
$$ (eq-model-dispersion)

The effect has a mixture of two Student-$t$ distributions, each written with its degrees of freedom, centre and scale:

$$
b_g \sim {{ (1 - wide.weight)|fixed(2) }}\; t(\nu, 0, \tau_g) + {{ wide.weight|fixed(2) }}\; t({{ wide.df }}, 0, {{ wide.scale }}) ,
$$ (eq-model-effect)

$$
\log \tau_g = h(m_g) + \rho \, \big(\log \alpha_g - f(m_g)\big) .
$$ (eq-model-scale)

The first component is learned.
Its scale follows a second trend $h$, since strongly and weakly expressed genes need not respond alike, and the *coupling* $\rho$ lets it grow with the gene's dispersion.
At $\rho = 0$ a noisy gene is expected to respond no more than a quiet one; at $\rho = \frac12$ responses are in proportion to the SD between replicates.

The second, wide component is fixed, and guards experiments in which few genes change.
There the learned scale falls to almost nothing, and without the wide component the one gene that was knocked down would be explained as a gene of high dispersion.
Its weight was chosen for power in such experiments.
Such a gene's posterior can have two modes, which the sampler has to visit in the right proportion ({numref}`sec-convergence`).

## Learning the priors

The trends $f$ and $h$ are linear between {{ knots|words }} evenly spaced knots.
We choose their values, with $\sigma$, $\nu$ and $\rho$, to maximise the marginal likelihood of all genes times a weak hyperprior.
{% if "scale" not in fixed %}We then widen the effect's scale by {{ (widening - 1)|percent }}, for a reason given in {numref}`sec-model-shared`.{% endif %}
From there on the priors are held fixed.
The marginal likelihood integrates out each gene's parameters: the coefficients by Laplace's method, and the dispersion and the Student-$t$ on grids.
This approximation chooses the priors; the posteriors are then sampled without it.

The hyperprior is Normal.
It penalises bends in both trends and slope in $h$, and pulls $\nu$ toward 3, $\rho$ toward 0 and $\sigma$ toward 1, within the bounds $1 \le \nu \le 30$, $0 \le \rho \le 1$ and $0.3 \le \sigma \le 3$.
It keeps the trends smooth when there are only a few dozen genes; with thousands it matters only where the likelihood is flat.
{% if fixed %}
In this run the {{ fixed|listing }} of the effect's prior did not come from the data, but from the options{% if "scale" in fixed %}, and a fixed scale has no trend and no coupling{% endif %}.
{% endif %}

The result is $\sigma = {{ priors.dispersion_sd|fixed(2) }}$, $\nu = {{ priors.effect_df|number(2) }}$ and $\rho = {{ priors.effect_coupling|fixed(2) }}$ ({numref}`fig-model-priors`).
At the median expression the prior's median dispersion is {{ typical.dispersion|number(2) }}, an SD between replicates of {{ (typical.dispersion ** 0.5)|percent }}, and the scale of the effect is {{ typical.scale|number(2) }} log₂ units.

:::{figure} model-priors
**The learned priors.** (a) Each gene's posterior dispersion (geometric mean) against its expression, with the prior of Equation {eq}`eq-model-dispersion`.
Posterior means are pulled toward the trend, so they spread less than the prior does.
(b) The scale $\tau_g$ of the effect's prior, for a gene with the expected dispersion and for genes one prior SD above and below it.
:::

(sec-model-shared)=
## Noise that genes share

Genes are not independent: a culture that grew a little faster moves hundreds of them at once.
Some of that noise falls along the contrast by chance, where it looks like a response.
The rest shows in the residuals, and so, across genes, the residuals partly predict the estimates.
Methods that fit a hidden factor take out all that is predicted {cite:p}`leek2014,risso2014`, but real responses often move the same genes as the noise does, and are then taken out with it.
We take out that much only where most genes are quiet.

Let $r_{gi}$ be the least-squares residuals of $\log\big((y_{gi} + \frac12) / s_i\big)$.
They vary in only {{ residual_df|count("independent direction") }}, on which we regress the least-squares effects of the genes.
With the slopes written as a weight $\gamma_i$ for each sample, the shift is

$$
d_g = \kappa \sum_i \gamma_i \, r_{gi} .
$$ (eq-model-shift)

We first regress among all genes, with an intercept, and Student-$t$ errors with three degrees of freedom, scaled by each gene's moderated residual SD.
The typical size of these errors, in standard errors, measures the *response* $\zeta$, which noise alone puts near 1.
It decides how much is taken out, in three cases; between them we interpolate.

- **Broad**, $\zeta$ from {{ noise.quiet[1] }} to {{ noise.strong[0] }}. The share $\kappa$ is {{ noise.share|fixed(2) }}, and no gene moves by more than {{ noise.broad_shift }} of its least-squares standard error.
- **Strong**, $\zeta$ above {{ noise.strong[1] }}. There is no shift. Replicates differ in how strongly they respond, and the slopes would follow that more than the noise.
- **Quiet**, $\zeta$ below {{ noise.quiet[0] }}. The share is 1, and no gene moves by more than {{ noise.quiet_shift }} standard errors. So that a minority of responders cannot bend the slopes, these come from the {{ noise.core|percent }} of genes whose residuals and effects are least unusual, found by the steps of the minimum covariance determinant {cite:p}`rousseeuw1999`. That takes {{ noise.genes_for_core }} genes for each residual degree of freedom; a smaller table is treated as broad.

If any gene could pass its bound, $\kappa$ is lowered for all genes alike, so the unluckiest noise is never removed in full.
The priors are learned from the counts as they are, with one exception.
In the quiet case, and on the way to it, unlucky noise can spread the estimates so far that the priors would read it as a broad response, and grow bold.
So we first apply as much of the shift as brings their typical size down to {{ noise.spread }} standard errors, or all of it if that is not enough.
The shift is estimated once, from the same counts, and the posteriors take it as given; the dispersion still counts the shared noise in full.
{% if shift %}
Here $\zeta = {{ response|fixed(1) }}$, {{ case }}.
The median gene is shifted by {{ shift.median|number(2) }} log₂ units, {% if airway %}or {{ shift.relative|fixed(2) }} posterior SD, {% endif %}and none by more than {{ shift.largest|fixed(2) }} log₂ units.
{% elif response is not none %}
Here $\zeta = {{ response|fixed(1) }}$, and $d_g = 0$.
{% else %}
Here there are too few genes to estimate it (it takes {{ genes_per_degree }} for each residual degree of freedom), and $d_g = 0$.
{% endif %}

Shared noise also misleads the learning of $\tau_g$.
The marginal likelihood subtracts the average noise from the spread of the estimates.
But along one contrast a shared factor is a single draw, whose square is below its average about two times in three.
That is the likely reason why, on real replicates, the most likely scale shrinks effects a little too hard, and so we widen a learned scale.
These limits and shares, and the widening, were chosen by their errors on real replicates of other experiments ({numref}`sec-limitations-evidence`), and not derived.
They have a cost where genes really are independent: a prior that is too wide must make false sign rates a little too hopeful, and through the coupling it makes dispersions a little too small ({numref}`tab-convergence-recovery`).
{% if airway %}
The shift and the widening hardly change airway's estimates, but they do move the ends of its lists.
We refitted {{ plain.genes }} genes, evenly spread over expression, with neither, and the estimates correlate with ours at {{ plain.correlation|fixed(3) }}.
Of {{ plain.calls_before }} calls, {{ plain.lost }} are lost, and {{ plain.gained|words }} are gained.
The narrower prior of {numref}`sec-sensitivity` is then narrower still, and undoes {{ plain.undone|percent }} of the robust calls.
{% endif %}

## Do the counts support this prior?

{% if gain.both > 20 %}
A scale that varies between genes raises the log marginal likelihood by {{ gain.both|fixed(0) }} over the best constant scale, for {{ knots|words }} more parameters ({numref}`tab-model-forms`).
Expression alone gains {{ gain.expression|fixed(0) }}, and dispersion alone {{ gain.dispersion|fixed(0) }}.
{% else %}
These counts give little reason to let the scale vary between genes: it raises the log marginal likelihood by only {{ gain.both|fixed(1) }} over the best constant scale, for {{ knots|words }} more parameters ({numref}`tab-model-forms`).
{% endif %}
The likelihood treats genes as independent, which overstates the weight of such evidence.

:::{table} model-forms
**Four forms of the effect's scale.** Each is learned as the default is, and shown before any widening.
The gain is in log marginal likelihood over the constant scale. The last row is the default form.
:::

A prior predictive check asks the same question of simulated counts ({numref}`fig-model-predictive`).
We drew an effect and a dispersion for every gene from the priors before their widening, simulated counts at the gene's own expression, and estimated the effects without shrinkage, exactly as for the real counts.
In the real counts {{ twofold.observed|percent(1) }} of genes change more than two-fold, against {{ twofold.learned|percent(1) }} under the learned prior and {{ twofold.fixed|percent(1) }} under a conventional fixed scale of {{ fixed_scale|fixed(1) }} natural-log units.
The median effect in the most dispersed fifth of genes is {{ rise.observed|fixed(1) }} times that in the least dispersed.
The ratio is {{ rise.constant|fixed(1) }} under the best constant scale, where only noise can move it from 1, and {{ rise.learned|fixed(1) }} under the learned prior.

:::{figure} model-predictive
**Prior predictive check.** Unshrunk effects from the real counts, and from counts simulated under three priors for the effect.
(a) The share of genes beyond each size.
(b) The median size in each fifth of the genes by dispersion, which is estimated here from the residuals alone.
:::
"""

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

import helpers
from candorseq import learning, shared_noise
from candorseq.auditing import FIXED_SCALE
from candorseq.calls import with_calls
from candorseq.checks import prior_evidence
from candorseq.checks.stability import spread_over_expression
from candorseq.engine import model
from candorseq.plots import model as plots
from candorseq.posterior import LN2

run, workers = helpers.run(), helpers.workers()
dataset, priors, design = run.dataset, run.priors, run.dataset.design
seed, given, rule = run.settings.sampling.seed, run.settings.priors, run.settings.rule
middle = np.median(dataset.log_mean)
clear = (run.posterior["lower"] * run.posterior["upper"] > 0).sum()
helpers.values(
    genes=len(dataset.rows),
    samples=len(design.samples),
    residual_df=design.residual_df,
    comparison=design.comparison.description,
    plain_contrast=set(design.contrast) <= {-0.5, 0, 0.5},
    uncompared=not design.compared.all(),
    terms=[term.name for term in design.terms],
    numeric=bool(design.question.covariate),
    block=bool(design.question.block),
    lengths=dataset.length_factors is not None,
    nuisance_sd=int(model.NUISANCE_SD),
    wide={"weight": priors.wide_weight, "df": int(model.WIDE_DF), "scale": int(model.WIDE_SCALE)},
    knots=len(priors.knots),
    priors=priors,
    fixed=["scale"] * bool(given.prior_scale) + ["degrees of freedom"] * bool(given.prior_df),
    typical={
        "dispersion": np.exp(priors.dispersion_mean(middle)),
        "scale": priors.effect_scale(middle) / LN2,
    },
    rule=rule,
    threshold=f"{rule.svalue:g}",
    guards={"small": f"{rule.small_lfsr:g}", "surest": f"{rule.surest_lfsr:g}"},
    unguarded=(with_calls(run.posterior, replace(rule, plain_rule=True))["direction"] != 0).sum(),
    calls=(run.posterior["direction"] != 0).sum(),
    clear=clear,
    expected_wrong=run.posterior["lfsr"][run.posterior["direction"] != 0].sum(),
)
dispersion = run.posterior["dispersion"].to_numpy()
helpers.figure("model-priors", plots.learned_priors(priors, dataset.log_mean, dispersion))

# %%
moved = np.abs(shared_noise.shifts(dataset, priors.loadings)) / LN2
shift = {
    "median": np.median(moved),
    "relative": np.median(moved / run.posterior["lfcSE"]),
    "largest": moved.max(),
}
noise = shared_noise.learn_shared_noise(dataset)
cases = ["quiet", "between quiet and broad", "broad", "between broad and strong", "strong"]
limits = [*shared_noise.QUIET_TO_BROAD, *shared_noise.BROAD_TO_STRONG]
position = np.searchsorted(limits, noise.response or 0)
small = len(dataset.rows) < shared_noise.GENES_PER_DEGREE_FOR_CORE * dataset.design.residual_df
helpers.values(
    shift=shift if priors.loadings else None,
    response=noise.response,
    case="treated as broad for want of genes"
    if small and position < cases.index("broad")
    else f"which is {cases[position]}",
    noise={
        "quiet": [f"{z:g}" for z in shared_noise.QUIET_TO_BROAD],
        "strong": [f"{z:g}" for z in shared_noise.BROAD_TO_STRONG],
        "share": shared_noise.BROAD_SHARE,
        "broad_shift": f"{shared_noise.LARGEST_BROAD_SHIFT:g}",
        "quiet_shift": f"{shared_noise.LARGEST_QUIET_SHIFT:g}",
        "spread": f"{shared_noise.LARGEST_SPREAD:g}",
        "core": shared_noise.CORE,
        "genes_for_core": shared_noise.GENES_PER_DEGREE_FOR_CORE,
    },
    genes_per_degree=shared_noise.GENES_PER_DEGREE,
    widening=learning.WIDENING,
)

# %% tags=["airway"]
from candorseq.auditing import other_priors
from candorseq.checks.alternatives import Alternative, refit_genes
from candorseq.tiers import depends_on_prior

inputs = dataset, run.settings.priors, workers, learning.INDEPENDENT_GENES
some, unadjusted = refit_genes(dataset), run.cache.call(learning.learn_priors, *inputs)
main = with_calls(run.posterior.loc[some.rows], rule)
plain = Alternative(main, run.refit(some, unadjusted, workers)).summary()
robust = some.genes((run.retained["robust"].loc[some.rows] == "true").to_numpy())
narrower = run.refit(robust, other_priors(unadjusted)["narrower"], workers)
undone = depends_on_prior(run.posterior.loc[robust.rows], narrower).mean()
helpers.values(plain=plain | {"undone": undone})
helpers.claim(
    plain["correlation"] > 0.99 and 0.01 < plain["lost_share"] < 0.2 and 0.01 < undone < 0.3,
    "The allowance for shared noise leaves the estimates alone, and moves the ends of the lists.",
)

# %%
learned_from = shared_noise.adjusted(dataset, noise.excess)
forms = run.cache.call(prior_evidence.compare_forms, learned_from, workers)
gain = {name: value for name, (_, value) in forms.items()}
table = pd.DataFrame(
    {
        "The scale follows": ["Nothing", "Expression", "Dispersion", "Both"],
        "Degrees of freedom ν": [best.effect_df for best, _ in forms.values()],
        "Coupling ρ": [best.effect_coupling for best, _ in forms.values()],
        "Gain": gain.values(),
    }
)
helpers.table("model-forms", table, {"Degrees of freedom ν": 1, "Coupling ρ": 2, "Gain": 0})

sources = {
    "learned": forms["both"][0],
    "constant": forms["constant"][0],
    "fixed": priors.with_scale(FIXED_SCALE),
}
observed = run.cache.call(prior_evidence.unpooled_estimates, learned_from, priors)
estimates = {"observed": observed} | {
    name: run.cache.call(prior_evidence.prior_predictive, dataset, source, priors, seed)
    for name, source in sources.items()
}
sizes = pd.DataFrame({name: table["effect"].abs() for name, table in estimates.items()})
fifths = {name: prior_evidence.effect_by_dispersion(table) for name, table in estimates.items()}
rise = {name: table["effect"].iloc[-1] / table["effect"].iloc[0] for name, table in fifths.items()}
twofold, extreme = (sizes > 1).mean(), (sizes > 5).sum()
helpers.values(gain=gain, rise=rise, twofold=twofold, extreme=extreme, fixed_scale=FIXED_SCALE)
labels = {"learned": "Learned prior", "constant": "Best constant scale", "fixed": "Fixed scale"}
simulated = {label: estimates[name] for name, label in labels.items()}
helpers.figure("model-predictive", plots.predictive_check(estimates["observed"], simulated))

# %% [markdown] tags=["airway"]
r"""
In airway, then, genes that vary more between replicates respond more to dexamethasone, and a constant scale can mimic this only with very heavy tails.
Once the coupling is in, the tails are nearly Normal.
One reading is that donors differ in how strongly they respond: the model has no term for that, so it counts as dispersion.
The prior errs in the far tail, where the fixed wide component gives {{ extreme.learned }} simulated genes a change beyond 32-fold, against {{ extreme.observed }} real ones.
It therefore does little to restrain the very largest estimates.
"""

# %% tags=["airway"]
helpers.claim(
    gain["dispersion"] > 300 and gain["both"] - gain["dispersion"] > 50,
    "Both dispersion and expression improve the effect's prior.",
)
helpers.claim(
    forms["constant"][0].effect_df < 4 and priors.effect_df > 12,
    "A constant scale needs heavy tails; with coupling they are light.",
)
helpers.claim(
    rise["observed"] > 1.5 * rise["constant"] and 0.8 < rise["learned"] / rise["observed"] < 1.25,
    "Dispersed genes respond more, as the learned prior predicts and a constant scale does not.",
)
helpers.claim(extreme["learned"] > extreme["observed"], "The prior overstates the far tail.")
helpers.claim(
    (run.posterior["direction"] != 0).sum() < 0.9 * clear,
    "The whole rule is stricter than the interval.",
)

# %% [markdown]
r"""
The priors were learned from the same counts, so a match shows only that their form can describe these data.
{numref}`sec-sensitivity` shows which calls depend on them.

## When a gene is called

A gene's *local false sign rate* is the posterior probability that its effect is not in its more probable direction{% if rule.lfc_threshold %} by at least the threshold $\delta$, here {{ rule.lfc_threshold }} log₂ units{% endif %}.
Its *s-value* is the mean of that rate over all converged genes that are at least as certain {cite:p}`stephens2017`:

$$
\ell_g = \min\big\{ P(b_g \le {% if rule.lfc_threshold %}\delta{% else %}0{% endif %} \mid y),\ P(b_g \ge {% if rule.lfc_threshold %}-\delta{% else %}0{% endif %} \mid y) \big\}, \qquad \text{s-value}_g = \operatorname{mean}\{ \ell_k : \ell_k \le \ell_g \} .
$$ (eq-model-svalue)

We *call* a gene when it has converged, its central 95% interval {% if rule.lfc_threshold %}lies beyond $\pm\delta${% else %}excludes zero{% endif %}, and its s-value is at most {{ threshold }}.
{% if not rule.plain_rule %}
Two guards allow for shared noise, which the model cannot wholly tell from a small response of many genes.

1. An estimate {% if rule.lfc_threshold %}less than two-fold beyond $\delta${% else %}of less than two-fold{% endif %} needs $\ell_g \le {{ guards.small }}$. An s-value is only an average, so thousands of certain calls would otherwise carry in many small and doubtful ones.
2. Nothing is called unless some gene has $\ell_g \le {{ guards.surest }}$. Where nothing changes, chance often gives one gene of thousands an s-value below the threshold, but seldom makes one this sure.

The limits are twice and a fifth of the s-value's threshold.
We chose them on real replicates ({numref}`sec-limitations-evidence`), to have no more wrong signs than DESeq2, and a false call in at most half as many null experiments.
The second is only a safety net: in the supplement's null splits it changes nothing.
{% endif %}
{% if calls %}
The rule gives {{ calls|count("call") }}.
If the model is right, the expected number {% if rule.lfc_threshold %}that are wrong in sign or fall short of the threshold{% else %}with the wrong sign{% endif %} is {{ expected_wrong|fixed(0) if expected_wrong >= 1 else "less than one" }}.
{% else %}
No gene meets this rule here.
{% endif %}

An s-value is not a false discovery rate.
The prior gives no gene an effect of exactly zero, so it asks whether the direction is right, where DESeq2 and edgeR ask whether there is any effect.
The rule's main protection against testing many genes at once is the learned prior, which narrows when few genes change; when many do, the rule is more lenient.
{% if airway %}
Here the interval alone would select {{ clear }} genes, and with the s-value but no guards {{ unguarded }}.
{% endif %}
A called gene may change too little to matter.
The two kinds of threshold cannot be converted into each other, and every comparison of calls in this paper depends on both.
"""

# %% [markdown] tags=["airway"]
r"""
## The cost of holding the priors fixed

{% if not joint %}
This check was not run, because CmdStan was not found. {{ how_to_get|markdown }}
{% else %}
Holding the priors fixed ignores their uncertainty, but for these four donors that hardly changes a gene's interval.
The program `stan/hierarchical.stan` samples $\nu$, $\rho$, $\sigma$ and the heights of both trends together with the parameters of {{ joint.genes }} genes, spread evenly over expression.
So few genes leave the priors far less certain than all {{ genes }} do, which makes this a hard test.
Against a fit with the priors fixed at the joint model's posterior means, the joint intervals are {{ joint.own.width|fixed(3) }} times as wide at the median, and no posterior mean moves by more than {{ joint.own.largest_shift|fixed(2) }} SD ({numref}`fig-model-joint`).
Against the priors from all genes, before their widening, the figures are {{ joint.all.width|fixed(3) }} and {{ joint.all.largest_shift|fixed(2) }} SD.
The values from all genes lie within the joint model's 95% intervals for {% if joint.inside == 5 %}all{% else %}{{ joint.inside|words }} of the{% endif %} five shared parameters ({numref}`tab-model-joint`).
The least certain is $\nu$, which lies near its upper bound, where the likelihood is flat.

The joint fit had {{ joint.chains|words }} chains of {{ joint.draws }} draws, with {{ joint.divergences|count("divergence") }}.
Over the shared parameters and all effects, the largest $\hat R$ was {{ joint.rhat|fixed(3) }} and the smallest effective sample size {{ joint.ess|fixed(0) }}{% if not joint.passes %}, which falls short of the standard that we set for single genes in {numref}`sec-convergence`{% endif %}.
The check leaves the shapes of the trends fixed, and it too treats genes as independent.
Other donors would move the priors more than other genes do ({numref}`sec-moderation`).

:::{table} model-joint
**The shared parameters, learned from all genes and sampled from {{ joint.genes }}.** The heights of the trends are given as multiples of those from all genes. ESS is the smaller of the bulk and tail effective sample sizes.
:::

:::{figure} model-joint
**The joint hierarchical model against fixed priors.** Each of the {{ joint.genes }} genes appears twice, once for each way of fixing the priors.
Monte Carlo error alone scatters the means by about {{ joint.noise|fixed(2) }} SD, and the widths by a few per cent.
:::
{% endif %}
"""

# %% tags=["airway"]
from candorseq.checks import joint
from candorseq.checks.convergence import least_ess
from candorseq.checks.differences import closeness, differences
from candorseq.draws import MAX_RHAT, MIN_ESS
from candorseq.stan import toolchain

if not toolchain.available():
    helpers.values(joint=None, how_to_get=toolchain.HOW_TO_GET)
else:
    subset, likeliest = spread_over_expression(dataset, 150), forms["both"][0]
    fit = run.cache.call(joint.fit_jointly, subset, likeliest, seed, cores=workers.cores)
    at_mean = run.refit(subset, fit.at_its_mean(likeliest), workers)
    from_all = run.refit(subset, likeliest, workers)
    apart = {"own": differences(fit.genes, at_mean), "all": differences(fit.genes, from_all)}
    close = {name: closeness(table) for name, table in apart.items()}

    shared = fit.shared[["mean", "lower", "upper"]].copy()
    shared.loc[shared.index != "coupling"] = np.exp(shared.drop("coupling"))
    shared["learned"] = [1, priors.effect_df, priors.effect_coupling, 1, priors.dispersion_sd]
    checked = pd.concat([fit.shared, fit.genes])
    rhat, ess = checked["rhat"].max(), least_ess(checked).min()
    helpers.values(
        joint=close
        | {
            "genes": len(subset.rows),
            "inside": shared["learned"].between(shared["lower"], shared["upper"]).sum(),
            "chains": joint.CHAINS,
            "draws": joint.DRAWS,
            "divergences": fit.divergences,
            "rhat": rhat,
            "ess": ess,
            "passes": rhat <= MAX_RHAT and ess >= MIN_ESS and not fit.divergences,
            "noise": np.sqrt(1 / fit.genes["ess_bulk"] + 1 / at_mean["ess_bulk"]).median(),
        }
    )
    names = ["Effect's scale", "Degrees of freedom ν", "Coupling ρ", "Dispersion", "Spread σ"]
    table = pd.DataFrame(
        {
            "Parameter": names,
            "All genes": shared["learned"],
            "Joint": shared["mean"],
            "2.5%": shared["lower"],
            "97.5%": shared["upper"],
            "R̂": fit.shared["rhat"],
            "ESS": least_ess(fit.shared),
        }
    )
    helpers.table("model-joint", table, dict.fromkeys(table.columns[1:5], 2) | {"R̂": 3, "ESS": 0})
    fixings = {"Fixed at the joint model's means": at_mean, "Learned from all genes": from_all}
    helpers.figure("model-joint", plots.joint_against_fixed(fit.genes, fixings))
    helpers.claim(
        (fit.shared["upper"] - fit.shared["lower"]).argmax() == 1 and priors.effect_df > 20,
        "The degrees of freedom are the least certain, and near their bound.",
    )
    helpers.claim(rhat < 1.05 and ess > 100, "The joint fit mixed well enough to be used.")
    helpers.claim(
        abs(close["own"]["width"] - 1) < 0.03 and close["own"]["largest_shift"] < 0.25,
        "Ignoring the priors' uncertainty hardly changes a gene's interval.",
    )
