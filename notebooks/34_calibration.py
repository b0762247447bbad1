# %% [markdown] tags=["airway"]
r"""
# Simulation-based calibration

{{ "Both engines pass" if stan else "The fast engine passes" }} a test of the computation that needs no second opinion ({numref}`fig-sbc`).
Agreement between two samplers would survive a mistake that they share, and this test would not.
Draw a gene's parameters from the prior and its counts from the likelihood, and sample the posterior.
If all is right, the true value is just one more posterior draw, so its rank among the draws is uniform {cite:p}`talts2018`.
A posterior that is too narrow piles the ranks up at both ends, and a biased one at one end.

We used airway's learned priors, design and size factors, with no shift, and ranked the truth among {{ kept }} evenly spaced draws.
Beside the effect and the dispersion we ranked the log likelihood, which involves every parameter and catches a sampler that ignores the data {cite:p}`modrak2025`.
The intercept and the donor effects came from their own very wide priors, so these genes are harder than real ones: {{ with_zero|percent }} have a zero, and in the median gene the largest count is {{ spread|number(2) }} times the smallest, with one added to each.
We kept the genes with {{ fewest }} to {{ most }} reads in all; a choice made on the counts alone does not disturb the test.

The fast engine ran with its defaults on {{ genes }} genes, and on as many again with the donors left out of the design.
{% if stan %}
Stan, which costs far more, ran {{ stan.chains|words }} chains of {{ stan.draws }} draws on {{ stan.genes }} of them, so its test would miss a small error.
{% else %}
CmdStan was not found, so Stan's part was not run.
{% endif %}
Of the {{ tests|words }} tests of uniformity, the smallest $p$-value is {{ smallest|number(2) }} ({numref}`tab-sbc`).
To show that the test can fail, we also gave the fast engine an effect prior with {{ wrong_scale|percent }} of the right scale, and it does.
The fault shows not in the effect but in the dispersion, which grows to explain what the prior will not.

:::{figure} sbc
**Rank of the true value among {{ kept }} posterior draws**, for genes simulated from the prior.
With uniform ranks a bin lies in the grey band 99 times in 100.
The last row is a planted fault: the sampler was given too narrow a prior for the effect.
:::

:::{table} sbc
**Tests of uniform ranks.** Each entry is the $p$-value of a $\chi^2$ test on ten bins.
:::

This shows that the engines compute the posterior of the model as written, for a given shift.
It holds the priors fixed, so it does not test how they are learned, which {numref}`sec-convergence` does.
Nor does it say that the model suits real counts: that is the business of {numref}`sec-held_out` and {numref}`sec-known_truth`.
"""

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

import helpers
from candorseq.plots.validation import rank_histograms
from candorseq.settings import Sampling
from candorseq.stan import toolchain
from candorseq.validation import ranks

GENES, STAN_GENES, WRONG_SCALE = 3000, 200, 0.7
STAN = Sampling("stan", chains=2, draws=200)

run = helpers.run()
unblocked = replace(run.dataset, design=run.dataset.design.unblocked())
paired = ranks.draw_from_prior(run.dataset, run.priors, GENES, seed=1)


def ranked(drawn, priors, sampling):
    return run.cache.call(ranks.rank_truth, drawn, priors, sampling, helpers.workers())


unpaired = ranks.draw_from_prior(unblocked, run.priors, GENES, seed=2)
found = {
    "Fast, paired": ranked(paired, run.priors, Sampling()),
    "Fast, unpaired": ranked(unpaired, run.priors, Sampling()),
}
if toolchain.available():
    found["Stan, paired"] = ranked(paired.first(STAN_GENES), run.priors, STAN)
found["Fast, wrong prior"] = ranked(paired, run.priors.rescaled(WRONG_SCALE), Sampling())

pvalues = pd.DataFrame({name: ranks.uniformity(table) for name, table in found.items()}).T
honest = pvalues.drop(index="Fast, wrong prior")
counts = paired.dataset.counts
helpers.values(
    kept=ranks.KEPT_DRAWS,
    genes=len(counts),
    fewest=ranks.FEWEST_READS,
    most=ranks.MOST_READS,
    with_zero=(counts == 0).any(axis=1).mean(),
    spread=np.median((counts.max(axis=1) + 1) / (counts.min(axis=1) + 1)),
    stan={"genes": STAN_GENES, "chains": STAN.chains, "draws": STAN.draws}
    if toolchain.available()
    else None,
    tests=honest.size,
    smallest=honest.min(axis=None),
    wrong_scale=WRONG_SCALE,
)
helpers.figure("sbc", rank_histograms(found))
table = pvalues.rename_axis("Engine and design")
table.insert(0, "Genes", [len(rows) for rows in found.values()])
helpers.table("sbc", table, dict.fromkeys(ranks.QUANTITIES, lambda p: helpers.number(p, 2)))

helpers.claim(honest.min(axis=None) > 0.01 / honest.size, "The engines' ranks are uniform.")
fault = pvalues.loc["Fast, wrong prior"]
helpers.claim(
    fault["Dispersion"] < 1e-6 and fault["Effect"] > 0.01,
    "The planted fault shows in the dispersion.",
)
