# %% [markdown]
r"""
# Glossary

{% if blocked %}
**Block, donor.** The unit that gave more than one sample, here the column {{ block|code }} of the sample sheet. Each has its own baseline in the model, and is left out whole.
{% endif %}

**Call.** A statement that a gene goes up or down. The Bayesian rule makes one when the gene has converged, its 95% interval {{ "lies beyond the fold-change threshold" if threshold else "excludes zero" }} and its s-value is at most {{ "%g"|format(svalue) }}{{ "" if plain_rule else ", subject to two guards against shared noise" }} ({numref}`sec-model`).

**Cook's distance.** How far a gene's fit would move without one sample.

**Credible interval.** A range that holds the true value with a stated probability, given the model and the data. Ours run from the 2.5% to the 97.5% point of the posterior.

**Dispersion.** The variation between replicates beyond that of counting. Its square root is a coefficient of variation: a dispersion of 0.01 means that replicates differ by about 10%.

**Divergence.** A step at which Stan's sampler lost accuracy. It warns that part of the posterior may have been missed.

**Effective sample size (ESS).** The number of independent draws that would be as informative as the sampler's correlated ones. A gene needs {{ min_ess }}.

**Empirical Bayes.** Learning the priors from all genes, and then using them for each.

**False discovery rate (FDR).** The expected share of true null hypotheses among the calls. The peers' adjusted p-values aim to control it.

**Flag.** A result of the audit for one gene. It is `prior_sensitive` if another prior undoes its call or calls it anew, and `block_sensitive` if without some {{ unit }} its direction has a probability below {{ least_probability|percent }} or its estimate falls below {{ least_effect|percent }} of its size; `influential_block` names a {{ unit }} that is out of line. A flag that reads `not_run` was not checked.

**Local false sign rate (lfsr).** The posterior probability that a gene's effect {{ "does not exceed the threshold in" if threshold else "does not have" }} its more probable direction.

**Log₂ fold change (LFC).** The effect: 1 is a doubling and −1 a halving, for {{ "dexamethasone against untreated" if airway else comparison }}.

**Markov chain Monte Carlo (MCMC).** Describing a posterior by a chain of random draws from it. The *Monte Carlo error* is what a finite number of draws leaves uncertain.

**Negative binomial.** A distribution for counts that vary more than counting alone explains.

**Peers.** DESeq2 and edgeR, as run by their Python ports.

**Posterior predictive check.** A comparison of the data with new data simulated from the fitted model.

**Prior, posterior.** The distribution of a quantity before, and after, a gene's own counts are taken into account.

**R-hat.** Written $\hat R$. A comparison of independent chains, close to 1 when they agree. A gene needs at most {{ max_rhat|fixed(2) }}.

**Robust.** Called by all three methods in one direction, neither `prior_sensitive` nor `block_sensitive`, and changed at least {{ least_fold|fixed(2) }}-fold.

**S-value.** The expected share of wrong signs among all genes that are at least as certain as this one. It is not an FDR.

**Shared noise.** Variation between samples that moves many genes together. The *shift* is the part of a gene's estimate that we put down to it, and take out ({numref}`sec-model-shared`).

**Shrinkage.** The pull of the prior on an estimate, strongest where the data are weakest.

**Size factor.** A number for each sample that accounts for its sequencing depth and composition. A *normalised count* is a count divided by it.

**Sparse gene.** One with few reads; in the checks, one that passes the filter on total reads but not the one on reads per million.

**Tier.** Which of the three methods call a gene ({numref}`tab-comparison-tiers`).

**TMM.** The trimmed mean of M-values, edgeR's way to find size factors.

**Undone.** Of a call: its local false sign rate is above {{ most_doubt|percent }} under another prior. A call that merely fails the call rule there is *lost*.

**Variance-stabilised counts.** Counts on a log-like scale on which weakly and strongly expressed genes vary about equally.
"""

# %%
import helpers
from candorseq import tiers
from candorseq.draws import MAX_RHAT, MIN_ESS

run = helpers.run()
block = run.dataset.design.question.block
helpers.values(
    block=block,
    blocked=bool(block),
    unit="donor" if block else "sample",
    comparison=run.dataset.design.comparison.description,
    svalue=run.settings.rule.svalue,
    threshold=run.settings.rule.lfc_threshold,
    plain_rule=run.settings.rule.plain_rule,
    least_fold=2 ** tiers.least_robust_change(run.dataset.design),
    most_doubt=tiers.MOST_DOUBT,
    least_probability=tiers.LEAST_DIRECTION_PROBABILITY,
    least_effect=tiers.LEAST_RETAINED_EFFECT,
    min_ess=MIN_ESS,
    max_rhat=MAX_RHAT,
)
