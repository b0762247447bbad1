# %% [markdown]
r"""
# Counts or log counts

{% if not retained.genes %}
This check was not run, because the count model converged for no retained gene.
{% else %}
{% if retained.count_calls %}
Replacing the count likelihood with a log-normal one keeps {{ (retained.both / retained.count_calls)|percent }} of our {{ retained.count_calls|count("call") }} and adds {{ (retained.lognormal_calls - retained.both)|count("other") }}.
{% else %}
The count model calls no retained gene, and {% if retained.lognormal_calls %}a log-normal model calls {{ retained.lognormal_calls|count("gene") }}{% else %}nor does a log-normal model{% endif %}.
{% endif %}
The log-normal intervals are narrower for {{ retained.narrower|percent }} of the retained genes, and {{ retained.width|fixed(2) }} times as wide at the median.
Many analyses take logs of counts and assume Normal errors, so this comparison shows which results depend on modelling the counts themselves.

## The log-normal model

The model in `stan/lognormal.stan` keeps the mean of Equation {eq}`eq-model-mean` and every prior of {numref}`sec-model`, and replaces only Equation {eq}`eq-model-counts`:

$$
\log\left(y_{gi} + \tfrac12\right) \sim \text{Normal}(\log \mu_{gi}, \omega_g), \qquad \omega_g^2 = \frac{\bar y_g + \alpha_g \bar y_g^2}{(\bar y_g + \frac12)^2} .
$$ (eq-likelihood-lognormal)

The half keeps zeros finite.
The variance $\omega_g^2$ is, to first order, that of a negative-binomial log count at the gene's mean count $\bar y_g$, so the dispersion keeps its meaning and its prior.
But it is now the same in every sample, whereas the count model knows that a count of 2 is less precise than a count of 200.

This posterior needs no sampling.
The level and the other terms integrate out exactly, and on a grid of dispersions and prior variances the effect's posterior is a mixture of Normals.
The project's tests check this calculation against the Stan program.

## Where the two differ

{% if sparse %}
{% if airway %}The filter removes nearly all genes with zeros{% else %}Zeros are commonest among the genes that the filter removes{% endif %}, so we also compare the models on {{ sparse.genes|count("sparse gene") }}, with s-values computed among those genes.
{% if sparse.count_calls or sparse.lognormal_calls %}
There the count model makes {{ sparse.count_calls|count("call") }} and the log-normal {{ sparse.lognormal_calls|count("call") }}, with {{ sparse.both|words if sparse.both else "none" }} in common.
{% else %}
Neither model makes a call there.
{% endif %}
{% endif %}
For the genes with the fewest zeros, the two posterior means are {{ by_zeros[0].shift|fixed(2) }} posterior SD apart at the median{% if by_zeros|length > 1 %}; for those with the most zeros, {{ by_zeros[-1].shift|fixed(2) }} SD{% endif %} ({numref}`fig-likelihood`, {numref}`tab-likelihood`).
{% if opposite %}
The two models call {{ opposite|count("gene") }} in opposite directions.
{% elif retained.both %}
The two never call a gene in opposite directions.
{% endif %}

:::{figure} likelihood
**The log-normal model against the count model,** with the same priors. Each point is a gene{% if sparse %}, retained or sparse{% endif %}, coloured by the share of its samples that have a zero count.
(a) Posterior means of the effect. (b) The ratio of interval widths; below 1 the log-normal model is the more confident.
:::

:::{table} likelihood
**Agreement of the two likelihoods,** by mean normalised count and by the share of samples with a zero{% if sparse %}, for retained and sparse genes together{% endif %}.
Width is the median ratio of log-normal to count intervals, and gap the median distance between the means, in the count model's posterior SDs.
Overlap is the share of genes called by either model that both call; it means little in a band with few calls.
:::
"""

# %%
import pandas as pd

import helpers
from candorseq.checks.likelihoods import agreement_by, likelihood_agreement, side_by_side
from candorseq.checks.lognormal import lognormal_posterior
from candorseq.checks.sparse import fit_sparse_genes
from candorseq.plots.likelihoods import count_against_lognormal

run, workers = helpers.run(), helpers.workers()


def compare(fit):
    other = run.cache.call(lognormal_posterior, fit.dataset, fit.priors, run.settings.rule, workers)
    return side_by_side(fit.dataset, fit.posterior, other)


sparse_fit = fit_sparse_genes(run, workers)
parts = [compare(fit) for fit in (run, sparse_fit) if fit]
genes = pd.concat(parts)
retained = likelihood_agreement(parts[0])
sparse = sparse_fit and likelihood_agreement(parts[1])
by_level, by_zeros = agreement_by(genes, "level"), agreement_by(genes, "zeros")
with_zeros = likelihood_agreement(genes[genes["zeros"] != "No zeros"])
helpers.values(
    retained=retained,
    sparse=sparse,
    by_level=by_level.rename_axis("band"),
    by_zeros=by_zeros.rename_axis("band"),
    with_zeros=with_zeros,
    opposite=likelihood_agreement(genes)["opposite"],
)

columns = {
    "genes": "Genes",
    "width": "Width",
    "narrower": "Narrower",
    "shift": "Gap",
    "count_calls": "Count calls",
    "lognormal_calls": "Log-normal calls",
    "overlap": "Overlap",
}
if len(genes):
    named_levels = by_level.rename(lambda band: f"Mean {band.lower()}")
    table = pd.concat([named_levels, by_zeros])[list(columns)].rename(columns=columns)
    formats = {"Width": 2, "Narrower": "%", "Gap": 2, "Overlap": "%"}
    helpers.table("likelihood", table.rename_axis("Band"), formats)
    helpers.figure("likelihood", count_against_lognormal(genes))

# %% [markdown] tags=["airway"]
"""
In airway the choice of likelihood hardly matters for well-expressed genes, and matters a good deal for sparse ones.
The lists of calls overlap by {{ by_zeros[0].overlap|percent }} among genes with no zero, and by {{ with_zeros.overlap|percent }} among those with any.
Where most counts are zero, the log-normal model's estimates are smaller and its intervals only {{ by_zeros[-1].width|fixed(2) }} times as wide.
That model reads a zero as a measurement of half a read, as precise as any other, while the count model reads it as a sign that the mean is low, perhaps very low.
"""

# %% tags=["airway"]
most_zeros, no_zeros = by_zeros.iloc[-1], by_zeros.iloc[0]
emptiest = genes[genes["zeros"] == "Over 50% zeros"]
helpers.claim((parts[0]["zeros"] != "No zeros").mean() < 0.01, "Few retained genes have a zero.")
helpers.claim(
    by_level.loc["Over 1,000", "overlap"] > 0.95 and retained["overlap"] > 0.9,
    "The likelihood hardly matters for well-expressed genes.",
)
helpers.claim(
    with_zeros["overlap"] < 0.8 and most_zeros["shift"] > 2 * no_zeros["shift"],
    "The likelihoods differ where there are zeros.",
)
helpers.claim(
    (emptiest["lognormal_effect"].abs() < emptiest["count_effect"].abs()).mean() > 0.5
    and most_zeros["width"] < 0.8,
    "Where most counts are zero, the log-normal's estimates are smaller and its intervals narrower.",
)

# %% [markdown]
"""
A narrower interval is not a better one, and with no known truth this comparison cannot say which model is right.
We prefer the count model because it needs no added constant and no approximation for small counts.
This is not a test of limma-voom {cite:p}`law2014`, which gives each log count its own weight.
{% endif %}
"""
