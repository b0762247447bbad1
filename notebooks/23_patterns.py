# %% [markdown] tags=["airway"]
r"""
# Robust patterns: a second opinion

A model that shares none of our count likelihood, and that discounts outlying donors, confirms {{ confirmed.robust|percent }} of the robust calls in a random sample of genes, but only {{ confirmed.bayes_only|percent }} of those that neither DESeq2 nor edgeR makes.
It is the pattern model of {cite:t}`gottardo2006`, known as BRIDGE, which was made for microarrays and suits any values on a log scale.
This appendix explains it and applies it to airway's variance-stabilised counts.
Its symbols are its own, and *robust* in its title means resistant to outliers.
{% if "pattern_arrays" in pages %}
{numref}`sec-pattern_arrays` tests it on arrays.
{% endif %}

## Three ideas

**Errors have heavy tails.**
Let $y_{gi}$ be the value of gene $g$ in sample $i$, which has condition $k$ and belongs to block $u$: a donor, or a two-colour slide.
Then

$$
y_{gi} = \gamma_{gk} + \frac{e_{gi}}{\sqrt{\lambda_{gk} w_{gu}}} , \qquad w_{gu} \sim \operatorname{Gamma}(\nu_u / 2, \, \nu_u / 2) ,
$$ (eq-patterns-errors)

where the $e_{gi}$ are standard Normal, with correlation $\rho$ inside a block.
Without blocks, each sample is its own.
Averaging over the *weight* $w_{gu}$ makes the errors Student's $t$, with $\nu_u$ degrees of freedom that are learned for each block.
Given the weights, the mean $\gamma_{gk}$ is estimated by weighted least squares, and for a lone value that lies $z$ standard deviations from its mean the expected weight is $(\nu + 1) / (\nu + z^2)$.
At $\nu = 4$ and $z = 6$ that is one eighth: an outlier loses its vote by degrees, and nobody has to delete it.

**Precisions are exchangeable.**
Each gene has its own precision $\lambda_{gk}$ in each condition, drawn from a Gamma distribution whose mean and spread are learned from all genes.
This is the pooling of {numref}`sec-moderation`.

**Means can be exactly equal.**
A *pattern* splits the conditions into groups with one mean each.
Two conditions have two patterns, equal and different; three have five, and four have fifteen.
A gene has pattern $p$ with probability $\pi_p$, and these shares are learned too, which is the model's allowance for testing many genes.
With the weights and precisions given, the means can be integrated out, so a pattern is drawn directly from

$$
\Pr(p \mid y_g, \lambda_g, w_g) \propto \pi_p \int f(y_g \mid \gamma, \lambda_g, w_g) \, h_p(\gamma) \, d\gamma ,
$$ (eq-patterns-probability)

where $f$ is the Normal likelihood and $h_p$ is the pattern's prior on the means.
The sampler draws patterns, means, precisions, weights and shared parameters in turn, and we report the average of Equation {eq}`eq-patterns-probability` over its sweeps.

We depart from the published software in $h_p$.
There, each group's mean is an independent Normal draw around zero, so a gene that changes is expected to change by about as much as two unrelated genes differ, and modest effects count as none.
We give each gene a free level, and put a Cauchy prior on the differences between its groups.
Its scale is learned, but is held to at least three typical standard errors, because far smaller effects cannot be told from none.

## On airway

The pattern model orders the tiers as the audit does ({numref}`tab-patterns-tiers`, {numref}`fig-patterns-opinion`).
To keep the build short we fitted a random {{ genes }} of the retained genes, with the cell lines as blocks.
In {{ chains|words }} chains, {{ settled|percent(1) }} of the genes' probabilities converged, and the shared parameters had $\hat R$ of at most {{ rhat|fixed(2) }}.
{% if not converged %}
The slowest of those would need a longer run to be quoted with an interval.
{% endif %}
Where the count model makes a call, the two agree on its direction in {{ same_sign|percent(1) }} of genes.

We count a gene as confirmed at a probability of {{ threshold|fixed(2) }}, not the customary 0.5.
The model estimates that {{ changed|percent }} of genes respond to dexamethasone, if only slightly.
Against such prior odds, four pairs can hardly show that an effect is exactly zero, and {{ above_half|percent }} of the genes pass 0.5.
When nearly everything changes, "is it different?" has little to say, which is why the main paper asks "in which direction?".

:::{table} patterns-tiers
**The second opinion, by the audit's verdict.** A gene is confirmed if its probability of a difference exceeds {{ threshold|fixed(2) }}, and has an outlying donor if a weight is under {{ outlying|fixed(2) }}, a far looser test than `influential_block` that an unusual baseline also meets.
The last two rows overlap the tiers. Groups of fewer than ten genes are left out.
:::

:::{figure} patterns-opinion
**Two models on the same {{ genes }} genes.** (a) Effects, with the line of equality; the transformation compresses those of sparse genes.
(b) The pattern model's probability against the count model's statistic, cut off at ±10. The line marks {{ threshold|fixed(2) }}.
:::

## What the weights add

The weights find the donors that the audit finds.
For {{ blamed }} of these genes `influential_block` names a donor, and in {{ same_donor|percent }} of them that donor has the lowest weight, where chance would give {{ chance|percent }} given how often each is named.
Donor {{ wildest }} has the heaviest tails, with $\nu = {{ wildest_df|fixed(1) }}$.
{numref}`fig-patterns-weights` shows what the weights respond to.

:::{figure} patterns-weights
**Weights single out a donor.** Lines join each donor's untreated and treated samples, which share a weight; $P$ is the probability of a difference.
(a) The robust call with the most even weights. (b) The confirmed gene with the lowest weight. (c) The same among genes that neither model calls.
:::

Heavy tails also protect true calls.
In a fifth of {{ trial_genes }} genes we moved one value eight-fold, up or down, and fitted again.
Of the {{ victims }} confirmed genes that were hit, {{ kept.t|percent }} stay confirmed with $t$ errors and {{ kept.gaussian|percent }} with Gaussian errors, under which the outlier inflates the gene's variance.

## What this does not show

The second opinion uses the same eight libraries, so it checks the model and replicates nothing.
It treats transformed counts as continuous, which is poor where counts are small.
One correlation serves all genes, although donor effects are large in some genes and absent in others.
A donor whose baseline is unusual loses weight even if its response is ordinary.
And a low weight says that a donor differs, not that it is wrong: with four donors, the odd one may stand for a quarter of the population.
"""

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

import helpers
from candorseq.experiment import Experiment
from candorseq.pattern.chain import Model
from candorseq.pattern.measurements import prepare
from candorseq.pattern.posterior import sample_patterns
from candorseq.pattern.result import OUTLYING_WEIGHT
from candorseq.pattern.simulation import with_outliers
from candorseq.plots import patterns as plots
from candorseq.plots import style
from candorseq.settings import Sampling

GENES, TRIAL_GENES, THRESHOLD = 2000, 800, 0.95
SAMPLING = Sampling(chains=4, draws=900)

run = helpers.run()
design = run.dataset.design
picked = np.random.default_rng(1).choice(len(run.retained), GENES, replace=False)
values = pd.DataFrame(run.stabilised[picked], columns=design.samples)
data, status, _ = prepare(Experiment(values, design.sheet), design.question, logged=True)
posterior = run.cache.call(sample_patterns, data, Model(), SAMPLING, helpers.workers())
genes = run.retained.iloc[picked[status == "ok"]].reset_index(drop=True)
genes = genes.assign(
    probability=posterior.differential,
    confirmed=posterior.differential > THRESHOLD,
    min_weight=posterior.weights.min(axis=1),
    lightest=np.array(data.units)[posterior.weights.argmin(axis=1)],
)

# %%
groups = {tier: genes["tier"] == tier for tier in style.TIERS}
groups |= {flag: genes[flag] == "true" for flag in ("robust", "block_sensitive")}
table = pd.DataFrame(
    {
        name: {
            "Genes": members.sum(),
            "Confirmed": genes["confirmed"][members].mean(),
            "With an outlying donor": (genes["min_weight"][members] < OUTLYING_WEIGHT).mean(),
        }
        for name, members in groups.items()
        if members.sum() >= 10
    }
).T.rename_axis("Tier or flag")
helpers.table("patterns-tiers", table, dict(zip(table, (0, "%", "%"), strict=True)))
helpers.figure("patterns-opinion", plots.second_opinion(genes, posterior, THRESHOLD))

called, confirmed = genes["call"] != "none", table["Confirmed"]
same_sign = (np.sign(posterior.differences[:, 0]) == np.sign(genes["log2FoldChange"]))[called]
helpers.values(
    genes=len(genes),
    chains=SAMPLING.chains,
    threshold=THRESHOLD,
    outlying=OUTLYING_WEIGHT,
    confirmed=confirmed,
    settled=posterior.settled.mean(),
    rhat=posterior.shared["rhat"].max(),
    converged=posterior.converged,
    same_sign=same_sign.mean(),
    changed=posterior.differential.mean(),
    above_half=(posterior.differential > 0.5).mean(),
)
helpers.claim(
    posterior.settled.mean() > 0.99
    and posterior.shared.filter(like="share", axis=0)["rhat"].max() < 1.05,
    "The chains agree on the genes' probabilities, and on the share that changes.",
)
helpers.claim(
    confirmed["robust"] > 0.95 and confirmed["bayes_only"] < 0.85,
    "Robust calls are confirmed, and those of our model alone less often.",
)
helpers.claim(
    confirmed[["all_agree", "intermediate", "bayes_only", "none"]].is_monotonic_decreasing,
    "The pattern model orders the tiers as the audit does.",
)
helpers.claim((posterior.differential > 0.5).mean() > 0.8, "Nearly every gene passes 0.5.")

# %%
blamed = genes.dropna(subset="influential_block")
same_donor = (blamed["influential_block"] == blamed["lightest"]).mean()
chance = np.equal.outer(*blamed[["influential_block", "lightest"]].to_numpy().T).mean()
tails = pd.Series({unit: posterior.shared.loc[f"df[{unit}]", "mean"] for unit in data.units})
examples = [
    pd.Series(np.ptp(posterior.weights, axis=1))[groups["robust"]].idxmin(),
    genes["min_weight"][genes["confirmed"]].idxmin(),
    genes["min_weight"][~called & ~genes["confirmed"]].idxmin(),
]
titles = {f"{genes['name'][g]}, P = {genes['probability'][g]:.2f}": g for g in examples}
helpers.figure("patterns-weights", plots.weighted_values(data, posterior, titles))

spoiled, struck = with_outliers(replace(data, values=data.values[:TRIAL_GENES]), 0.2, size=3)
victims = struck.any(axis=1) & genes["confirmed"].to_numpy()[:TRIAL_GENES]
brief, kept = Sampling(chains=2, draws=250), {}
for name, model in {"t": Model(), "gaussian": Model(robust=False)}.items():
    refit = run.cache.call(sample_patterns, spoiled, model, brief, helpers.workers())
    kept[name] = (refit.differential[victims] > THRESHOLD).mean()
helpers.values(
    blamed=len(blamed),
    same_donor=same_donor,
    chance=chance,
    wildest=tails.idxmin(),
    wildest_df=tails.min(),
    trial_genes=TRIAL_GENES,
    victims=victims.sum(),
    kept=kept,
)
helpers.claim(same_donor > max(chance, 0.5), "The weights find the donors that the audit finds.")
helpers.claim(kept["t"] > kept["gaussian"] + 0.1, "Heavy tails protect true calls.")
