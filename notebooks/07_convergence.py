# %% [markdown]
r"""
# Computation and convergence

{% if not unconverged %}
The sampler converged for all {{ genes }} genes.
{% else %}
The sampler converged for {{ converged|percent(1) }} of the {{ genes }} genes, which leaves {{ unconverged|count("gene") }} with no call.
{% endif %}
Convergence diagnostics cannot show that a sampler draws from the right distribution, so we also check it against Stan, and against counts whose truth is known.

## An exact sampler that is fast enough

An audit fits every gene many times over, which for a whole transcriptome would take Stan's general-purpose sampler {cite:p}`hoffman2014` hours.
We therefore wrote a *fast engine* for this one model.
{% if sampling.engine == "stan" %}
This run used Stan itself, and the fast engine appears below only as a check.
{% endif %}
For each gene it first draws a map of the posterior: {{ atlas.rows }} bands of dispersion, each with {{ atlas.nodes }} values of the effect.
These lie densely both near the likelihood's peak and near zero, so that a posterior with two modes shows both.
At each point Newton's method gives a skewed Normal approximation for the remaining coefficients.
The outermost cells of the map reach to infinity, and a small share of proposals comes from a flattened copy, so no region is out of reach.

The map serves only to propose draws.
A proposal $\theta'$, drawn with density $q$, replaces the chain's present state $\theta$ with probability

$$
\min\left\{1, \frac{w(\theta')}{w(\theta)}\right\}, \qquad w(\theta) = \frac{p(y \mid \theta)\, p(\theta)}{q(\theta)} ,
$$ (eq-convergence-accept)

where the numerator of $w$ is the full density of Equations {eq}`eq-model-counts` to {eq}`eq-model-scale`.
This is a Metropolis–Hastings step, so the chain's stationary distribution is the posterior whatever the map's errors: a poor map slows the chain but does not change its target.
That is the sense in which the engine is exact.
Its speed comes from proposals that do not depend on the chain's state, so that hundreds can be evaluated at once.

Proposing every coefficient at once works less well as coefficients are added.
For designs with more than {{ most_joint }} besides the effect{% if wide %}, such as this one{% endif %}, the engine instead updates them in turn, with random-walk moves mixed in.
That second sampler also takes over any gene that fails the checks below, with longer runs if need be.

## Convergence, gene by gene

Each gene has {{ sampling.chains|words }} chains of {{ sampling.draws }} kept draws.
For both the effect and the log dispersion we compute the rank-normalised split $\hat R$, which is near 1 when the chains agree, and the bulk and tail effective sample sizes (ESS) {cite:p}`vehtari2021`.
A gene passes when every $\hat R$ is at most {{ limits.rhat }} and every ESS at least {{ limits.ess }}.
Chains that share one proposal could agree and all miss the same region, so each sampler must also pass a test of its own.
In Stan there must be no divergent transition.
For joint proposals the largest weight $w$ must be at most {{ limits.weight }} times the mean, since that ratio bounds how long a chain can stick {cite:p}`mengersen1996`; we see it only where proposals have landed, so this test too can miss a region.

Of the retained genes, {{ retried|words if retried else "none" }} needed a second try, and the median ESS is {{ median_ess|fixed(0) }} ({numref}`fig-convergence-diagnostics`, {numref}`tab-convergence-bands`).
{% if sparse %}
The filter removes the genes that are hardest to sample, so we also fitted {% if sparse.genes < sparse.added %}an even spread of {{ sparse.genes }} of {% endif %}the {{ sparse.added|count("sparse gene") }} of {numref}`sec-preprocessing`.
In that fit {{ sparse.retried|words if sparse.retried else "none" }} needed a second try, {{ sparse.unconverged|words if sparse.unconverged else "none" }} failed in the end, and the median ESS is {{ sparse.median_ess|fixed(0) }}.
{% else %}
A looser filter, on the total count alone, would add no gene.
{% endif %}
{numref}`fig-convergence-traces` shows the chains of the retained genes that mixed worst.

:::{figure} convergence-diagnostics
**Convergence against expression, at the first try.** Each point is a gene, with (a) its largest $\hat R$, on an axis that is stretched near 1, and (b) its smallest effective sample size. Dashed lines are the limits for passing.
{% if stan %}Rings are the {{ stan.genes }} genes that Stan also sampled{% if stan.divergent %}, and crosses those of them that had a divergence{% else %}, none of which had a divergence{% endif %}.{% endif %}
:::

:::{table} convergence-bands
**Genes by their largest $\hat R$,** at the first try and after any further ones. Only the first band passes, and only if the other checks pass too.
:::

:::{figure} convergence-traces
**The {{ worst|length|words }} retained genes that mixed worst.** Draws from the last try, in one colour for each chain, with $\hat R$ and ESS recomputed by ArviZ.
Chains that mix overlap in a band with no drift and no flat stretch.
:::
"""

# %%
import arviz
import numpy as np
import pandas as pd

import helpers
from candorseq import draws
from candorseq.checks import against_stan, calibration, convergence, stored_run
from candorseq.checks.differences import END_TOLERANCE, MEAN_TOLERANCE, agrees, closeness
from candorseq.checks.sparse import fit_sparse_genes
from candorseq.checks.stability import spread_over_expression
from candorseq.engine import atlas
from candorseq.engine.samplers import MOST_JOINT_COEFFICIENTS
from candorseq.learning import INDEPENDENT_GENES
from candorseq.plots import convergence as plots
from candorseq.settings import Sampling
from candorseq.stan import toolchain
from candorseq.stan.samplers import TRIES, WARMUP

run, workers = helpers.run(), helpers.workers()
dataset, posterior, design = run.dataset, run.posterior, run.dataset.design
seed = run.settings.sampling.seed
sparse = fit_sparse_genes(run, workers)
fits = {"Retained genes": posterior.assign(log_mean=dataset.log_mean)}
if sparse:
    fits["Sparse genes"] = sparse.posterior.assign(log_mean=sparse.dataset.log_mean)


def tally(table):
    return {
        "genes": len(table),
        "converged": table["converged"].mean(),
        "unconverged": (~table["converged"]).sum(),
        "retried": (table["tries"] > 1).sum(),
        "median_ess": convergence.least_ess(table).median(),
        "first_bands": convergence.rhat_bands(table["first_rhat"]),
        "final_bands": convergence.rhat_bands(table["rhat"]),
    }


def band_table(tallies):
    tries = {"first try": "first_bands", "final": "final_bands"}
    rows = {f"{name}, {when}": t[key] for name, t in tallies.items() for when, key in tries.items()}
    table = pd.DataFrame(rows).T.rename(columns=convergence.BANDS)
    return table.rename_axis("Genes")


everything = pd.concat(fits.values())
levels = convergence.by_expression(everything, everything["log_mean"].to_numpy())
helpers.values(
    **tally(posterior),
    sparse=sparse and tally(sparse.posterior) | {"added": sparse.added},
    by_expression=levels,
    sampling=run.settings.sampling,
    limits={"rhat": draws.MAX_RHAT, "ess": draws.MIN_ESS, "weight": int(draws.MAX_WEIGHT_RATIO)},
    atlas={"rows": atlas.ROWS, "nodes": atlas.NODES},
    most_joint=MOST_JOINT_COEFFICIENTS,
    wide=design.matrix.shape[1] - 1 > MOST_JOINT_COEFFICIENTS,
)
tallies = {name.split()[0]: tally(table) for name, table in fits.items()}
helpers.table("convergence-bands", band_table(tallies))

# %%
worst, panels = convergence.worst_genes(posterior, 3), []
for row in worst:
    chains = run.draws(int(row))
    tested = {"var_names": ["log2FoldChange", "dispersion"]}
    rhat = float(arviz.rhat(chains, **tested).to_dataset().to_array().max())
    sizes = [arviz.ess(chains, method="bulk", **tested)]
    sizes.append(arviz.ess(chains, method="tail", prob=(0.05, 0.95), **tested))
    ess = min(float(size.to_dataset().to_array().min()) for size in sizes)
    panels.append((f"{run.retained['name'][row]}: R̂ {rhat:.3f}, ESS {ess:,.0f}", chains))
helpers.values(worst=run.retained["name"][worst].tolist())
helpers.figure("convergence-traces", plots.traces(panels))

# %% [markdown] tags=["airway"]
"""
Even the retained genes that mixed worst pass every check.
The fast engine is least efficient among the sparsest genes, though not by much: the median ESS falls from {{ by_expression[-1].ess|fixed(0) }} at mean counts over 1,000 to {{ by_expression[0].ess|fixed(0) }} at those under 3.
"""

# %% tags=["airway"]
helpers.claim(posterior["converged"].mean() >= 0.999, "At least 99.9% of genes converge.")
helpers.claim(sparse.posterior["converged"].mean() >= 0.99, "So do 99% of the sparse genes.")
helpers.claim(posterior["converged"][worst].all(), "Even the worst retained genes pass.")
helpers.claim(
    levels["ess"].idxmin() == "Under 3" and levels["ess"].min() > 0.7 * levels["ess"]["Over 1,000"],
    "The fast engine is least efficient among the sparsest genes, though not by much.",
)

# %% [markdown]
r"""
## The same posterior as Stan

{% if not stan %}
{% if has_stan %}
This check was not run: with a design this large, Stan needs minutes for each gene.
To check genes of your choice, run `candorseq fit` with `--engine stan` and `--genes`.
{% else %}
This check was not run, because CmdStan was not found. {{ how_to_get|markdown }}
{% endif %}
{% else %}
{% if stan.agrees %}
The two engines agree on the {{ stan.genes }} genes that both sampled while this document was built.
{% else %}
The two engines agree less well than we require on the {{ stan.genes }} genes that both sampled while this document was built, so confirm any gene that matters with `--engine stan`.
{% endif %}
We chose the genes by rule: {{ stan.groups["Every level"].genes|words }} spread evenly from the lowest expression to the highest{% if sparse %}, {{ stan.groups["Sparse"].genes|words }} spread over the sparse genes,{% endif %} and the {{ stan.groups["Most dispersed"].genes|words }} most dispersed of the rest.
Both engines had the same priors and {{ stan.sampling.chains|words }} chains of {{ stan.sampling.draws }} draws.
Stan had {{ stan.warmup }} warm-up draws and a target acceptance rate of {{ stan.targets[0]|fixed(2) }}, raised to {{ stan.targets[1] }} on a second try.

We require 95% of posterior means to lie within {{ stan.tolerance.mean|fixed(2) }} posterior SD of Stan's, and the ends of the intervals within {{ stan.tolerance.end|fixed(1) }} SD at the median.
Here {{ stan.within|percent }} of means do, and the median end is off by {{ stan.end_shift|fixed(3) }} SD ({numref}`fig-convergence-stan`, {numref}`tab-convergence-stan`).
Monte Carlo error alone would put the means about {{ stan.noise|fixed(3) }} SD apart at the median, and they are {{ stan.median_shift|fixed(3) }} SD apart.
The largest gap at an end is {{ stan.largest_end_shift|fixed(2) }} SD; where a posterior has a long, thin tail, both engines place that end far less precisely than the mean.

{% if stan.retried %}
At its first try Stan failed the checks in {{ stan.retried|count("gene") }}: {{ stan.divergent|words if stan.divergent else "none" }} had a divergence, {{ stan.high_rhat|words if stan.high_rhat else "none" }} too large an $\hat R$ and {{ stan.low_ess|words if stan.low_ess else "none" }} too low an ESS.
{% else %}
Stan passed its own checks at the first try for every gene, with no divergence.
{% endif %}
{% if stan.unconverged %}
After its second try, {{ stan.unconverged|count("gene") }} still failed the checks; we kept all genes in the comparison.
{% elif stan.retried %}
Every gene passed after the second try, whose draws are the ones compared.
{% endif %}

:::{figure} convergence-stan
**The fast engine against Stan.** Differences in (a) the posterior mean of the effect and (b) both ends of its 95% interval, in units of Stan's posterior SD.
Dashed lines mark the tolerance for means.
:::

:::{table} convergence-stan
**Agreement with Stan, by kind of gene.** The share of posterior means within the tolerance, the largest gap between two means and the median gap between the ends of intervals, in posterior SDs. Divergent genes are those with any divergence at Stan's first try.
:::
{% endif %}
"""

# %%
stan = None
budget = against_stan.stan_genes(design, most=60 if helpers.AIRWAY else 24)
if toolchain.available() and budget:
    spread = spread_over_expression(dataset, min(budget, len(dataset.rows)) // 2)
    rest = ~np.isin(dataset.rows, spread.rows)
    dispersed = against_stan.most_dispersed(dataset.genes(rest), posterior[rest], -(-budget // 6))
    groups = {"Every level": (spread, run.priors), "Most dispersed": (dispersed, run.priors)}
    if sparse:
        groups["Sparse"] = spread_over_expression(sparse.dataset, budget // 3), sparse.priors
    stan = run.cache.call(against_stan.both_engines, groups, seed, workers)

    def compared(table):
        divergent = int((table["first_divergences"] > 0).sum())
        return closeness(against_stan.shifts(table)) | {"divergent": divergent}

    overall = compared(stan)
    kinds = {name: compared(table) for name, table in stan.groupby("group", sort=False)}
    columns = {
        "genes": "Genes",
        "within": "Within tolerance",
        "largest_shift": "Largest gap, mean",
        "end_shift": "Median gap, end",
        "divergent": "Divergent",
    }
    table = pd.DataFrame.from_dict(kinds | {"All": overall}, orient="index")[list(columns)]
    formats = dict(zip(columns.values(), [0, "%", 3, 3, 0], strict=True))
    helpers.table("convergence-stan", table.rename(columns=columns).rename_axis("Kind"), formats)
    helpers.figure("convergence-stan", plots.against_stan(stan))
    helpers.values(
        stan=overall
        | {
            "agrees": agrees(overall),
            "groups": kinds,
            **{name: tally(stan)[name] for name in ("unconverged", "retried", "first_bands")},
            "high_rhat": (stan["first_rhat"] > draws.MAX_RHAT).sum(),
            "low_ess": (stan["first_ess"] < draws.MIN_ESS).sum(),
            "noise": against_stan.expected_shift(stan),
            "by_expression": convergence.by_expression(stan, stan["log_mean"].to_numpy()),
            "sampling": Sampling(),
            "warmup": WARMUP,
            "targets": [target for target, _ in TRIES],
            "tolerance": {"mean": MEAN_TOLERANCE, "end": END_TOLERANCE},
        }
    )
else:
    helpers.values(stan=None, has_stan=toolchain.available(), how_to_get=toolchain.HOW_TO_GET)
helpers.figure("convergence-diagnostics", plots.diagnostics(fits, stan))

# %% tags=["airway"]
if stan is not None:
    helpers.claim(agrees(overall), "The fast engine and Stan sample the same posterior.")

# %% [markdown] tags=["airway"]
r"""
## All genes in Stan: a stored run

The engines also agree on {% if stored.agreement.genes == genes %}all {% endif %}{{ stored.agreement.genes }} retained genes.
This section alone is not computed when the paper is built.
It shows the stored summary of one run of {{ stored.command|code }}{% if stored.cpu_seconds %}, which took {{ (stored.cpu_seconds / 60)|fixed(0) }} minutes of processor time{% endif %}.
The build fails if the Stan program (SHA-256 {{ stored.stan_sha256[:12]|code }}) or the learned priors are no longer those that made it.

The fast engine's posterior mean was within {{ stored.tolerance|fixed(2) }} SD of Stan's for {{ stored.agreement.within|percent(1) }} of genes, and never further than {{ stored.agreement.largest_shift|fixed(2) }} SD; the median end of an interval was off by {{ stored.agreement.end_shift|fixed(3) }} SD.
Stan called {{ stored.calls.stan }} genes and the fast engine {{ stored.calls.fast }}, with {{ stored.calls.both }} in common; near the threshold, Monte Carlo error is enough to decide a call.
At its first try Stan had a divergence in {{ stored.totals.divergent|count("gene") }} and too low an ESS in {{ stored.totals.low_ess|words if stored.totals.low_ess else "none" }}; after the second, {{ stored.totals.unconverged|words if stored.totals.unconverged else "none" }} failed ({numref}`tab-convergence-stored-bands`, {numref}`tab-convergence-stored`).

:::{table} convergence-stored-bands
**Stored run: genes by their largest $\hat R$ in Stan,** before and after the second try.
:::

:::{table} convergence-stored
**Stored run: Stan's difficulties by expression.** The median ESS, and the numbers of genes with a divergence or an ESS below {{ limits.ess }}, are from the first try.
:::
"""

# %% tags=["airway"]
stored = stored_run.read_summary()
helpers.claim(stored_run.is_current(stored, run.priors), "This model made the stored run.")
helpers.claim(agrees(stored["agreement"]), "The engines agree in the stored run.")
table = pd.DataFrame(stored["by_expression"]).set_index("level")
stored |= {"totals": table.drop(columns="ess").sum(), "tolerance": MEAN_TOLERANCE}
columns = {
    "genes": "Genes",
    "ess": "Median ESS",
    "divergent": "Divergent",
    "low_ess": "Low ESS",
    "retried": "Tried again",
    "unconverged": "Unconverged",
}
table = table[list(columns)].rename(columns=columns).rename_axis("Mean count")
helpers.table("convergence-stored", table, {"Median ESS": 0})
helpers.table("convergence-stored-bands", band_table({"Stan": stored}))
helpers.claim(stored["totals"]["divergent"] < 10, "Divergences are too rare to gather anywhere.")
helpers.values(stored=stored)

# %% [markdown]
r"""
## Recovering a known truth

On counts simulated from the model, the 95% intervals covered the true effect for {{ recovery.All.coverage|percent(1) }} of genes{% if not recovery_fits %}, which is further from 95% than chance explains{% endif %} ({numref}`tab-convergence-recovery`).
We drew an effect and a dispersion for every gene from this run's priors, and simulated counts with this design and these size factors.
Then we learned and widened the priors afresh, and sampled {{ recovery.All.genes }} genes spread over expression with the fast engine, so the check covers the approximate learning too.
{% if recovery.All.calls %}
The default rule made {{ recovery.All.calls|count("call") }}, and {{ recovery.All.wrong|words if recovery.All.wrong else "none" }} had the wrong sign, where the posteriors expected {{ recovery.All.expected_wrong|fixed(1) }}.
{% else %}
No simulated gene was called.
{% endif %}
Estimated dispersions were {{ recovery.All.dispersion|fixed(2) }} times the true ones on average.
These genes share no noise, so the shift and the widening of {numref}`sec-model-shared` can only do harm here.
Without them the coverage is {{ unadjusted.coverage|percent(1) }}, and the ratio of dispersions {{ unadjusted.dispersion|fixed(2) }}.
{% if recovery.All.genes < 200 %}
So few genes could reveal only a gross error.
{% endif %}

:::{table} convergence-recovery
**Calibration on simulated counts,** by thirds of expression. Coverage is that of the 95% interval for the effect; over all genes its standard error is {{ (100 * coverage_error)|fixed(1) }} percentage points.
The last column is the geometric mean of estimated over true dispersion. The last row has no shift and no widening.
:::

This does not test the model: the simulated genes are independent and exactly negative-binomial, as real genes are not.
"""

# %%
most = min(3000 if helpers.AIRWAY else 1500, 60_000 // len(design.samples))
subset = spread_over_expression(dataset, max(most, 200))
scores = run.cache.call(calibration.recover_truth, dataset, subset.rows, run.priors, seed, workers)
recovery = calibration.calibration_table(scores)
whole, error = recovery.loc["All"], np.sqrt(0.95 * 0.05 / len(scores))
inputs = dataset, subset.rows, run.priors, seed, workers, INDEPENDENT_GENES
plain = calibration.calibration_table(run.cache.call(calibration.recover_truth, *inputs))
recovery = pd.concat([recovery, plain.tail(1).set_axis(["All, unadjusted"])])
helpers.values(
    unadjusted=plain.loc["All"],
    recovery=recovery.to_dict("index"),
    coverage_error=error,
    recovery_fits=abs(whole["coverage"] - 0.95) <= 3 * error,
)
columns = ["Genes", "Coverage", "Calls", "Wrong signs", "Expected", "Dispersion ratio"]
table = recovery.set_axis(columns, axis=1).rename_axis("Expression")
helpers.table("convergence-recovery", table, {"Coverage": "%1", "Expected": 1, columns[-1]: 2})

# %% tags=["airway"]
helpers.claim(0.93 <= whole["coverage"] <= 0.97, "95% intervals cover 93 to 97% of true effects.")
helpers.claim(whole["wrong"] <= 0.01 * whole["calls"], "At most 1% of calls have the wrong sign.")
helpers.claim(0.9 < whole["dispersion"] < 1.1, "Dispersions are recovered without much bias.")
helpers.claim(
    abs(plain["dispersion"]["All"] - 1) < abs(whole["dispersion"] - 1),
    "The allowance for shared noise adds to the bias of the dispersions.",
)
