# %% [markdown]
"""
# Recommendations

{% set s = pages.sensitivity %}
{% set c = pages.comparison %}
## Which genes to trust

{% if not c.anyone %}
Report that no gene was called, with the sample size, and do not report that nothing changed.
Do not quote a narrow interval as proof that a gene is unchanged: when few genes change, the learned prior is narrow, and so are all intervals.
For a gene of special interest, look at its counts and its unshrunk `mle_log2FoldChange`.
Do not loosen the thresholds until something appears.
A ranked analysis of gene sets, on the column `stat`, may still find a coordinated shift.
{% else %}
{% if s.robust %}
**Name and follow up the robust genes** ({{ s.robust }}; `robust` is `true`).
Choose among them by the end of the interval that is nearer to zero, which is a cautious estimate of the change.
{% if airway %}
The {{ pages.robust.robust_large }} with an estimated change of at least two-fold are the place to start.
{% endif %}
{% elif not s.complete %}
**No gene could be checked in full**, because the design is too small to leave out each {{ s.unit }}.
Treat every call as provisional until it is replicated.
{% elif s.called %}
**No gene is robust.** Treat every call as provisional until it is replicated.
{% endif %}

{% if s.agreed > s.robust %}
**Report the {% if s.robust %}other {% endif %}genes on which all methods agree with their sizes and flags** ({{ s.agreed - s.robust }}; `tier` is `all_agree`).
If a gene is `prior_sensitive`, give its interval and not just its call.
{% if s.fits %}
If it is `block_sensitive`, show the counts of each {{ s.unit }}.
{% endif %}
{% endif %}

{% if c.tiers.intermediate + c.tiers.bayes_only %}
**Use the remaining Bayesian calls only in bulk** ({{ c.tiers.intermediate + c.tiers.bayes_only }}; `intermediate` and `bayes_only`).
Their directions are credible under our model, but at least one established method does not confirm them.
In tests on real replicates, the calls that we alone make have the wrong sign more often than the s-value threshold suggests, and are no safer than those that only the peers make.
For an analysis of gene sets, rank all retained genes by `stat`, the posterior mean over its SD, with no threshold; prefer a test that allows for correlation between genes.
{% endif %}

{% if c.tiers.frequentist_only + c.tiers.weak %}
**Look at the counts before using a gene that only the peers call** ({{ c.tiers.frequentist_only + c.tiers.weak }}; `frequentist_only` and `weak`).
When few genes change and the samples are noisy, these can be real responses that our model misses ({numref}`sec-limitations`).
In Python, `candorseq.load(folder).plot(gene)` draws them.
{% endif %}

**Do not read the absence of a call as the absence of an effect.**
An uncalled gene's interval is narrowed by the prior, so look also at its counts and its unshrunk `mle_log2FoldChange`.
{% endif %}
{% if c.tiers.unconverged %}

**Do not use the posterior of an unconverged gene** ({{ c.tiers.unconverged }}). More `--draws` may bring it in.
{% endif %}

## What to report

- Give effects as posterior means with their intervals, and say that they are shrunk.
- State both thresholds, and do not call an s-value a false discovery rate.
- Give the number of calls of every method, and not only of the one that called most.
- If only changes above some size matter, test for that size with `--lfc-threshold`. Filtering a list afterwards keeps no error rate.
- Exclude a sample only for a reason that does not depend on the result, and say so; `--exclude` puts it on the record.

## The next experiment

{% if biological > 0.5 %}
Add {{ s.unit }}s before adding reads.
For {{ biological|percent }} of the retained genes, differences between replicates already add more variance than counting does, by our dispersions, and deeper sequencing cannot reduce them.
{% else %}
More {{ s.unit }}s would help every gene, and deeper sequencing would help many: for {{ (1 - biological)|percent }} of the retained genes, counting adds more variance than the differences between replicates do.
{% endif %}
{% if smallest < 6 %}
From a yeast experiment with many replicates, {cite:t}`schurch2016` advise at least six in each group; the smaller group here has {{ smallest|words }}.
{% endif %}
Spread each group over all batches, record the batches, and add spike-ins if the treatment might change the total amount of RNA.
Confirm a gene in new biological samples, since measuring the same RNA again confirms only the measurement.
"""

# %%
import helpers

run = helpers.run()
genes = run.retained
helpers.values(
    biological=(genes["dispersion"] * genes["baseMean"] > 1).mean(),
    smallest=min(run.dataset.design.comparison.sizes.values()),
)
