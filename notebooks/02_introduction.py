# %% [markdown]
"""
# Introduction
"""

# %% [markdown] tags=["airway"]
"""
Glucocorticoids are a mainstay of asthma therapy, and act on airway smooth muscle among other tissues.
To find the genes that they regulate there, {cite:t}`himes2014` treated cell lines from {{ units|words }} donors with dexamethasone and sequenced their RNA.
The experiment has become a teaching example, and in size it is like many that laboratories run: {{ samples|words }} libraries, which leave {{ residual_df|words }} degrees of freedom to judge the noise in each of {{ retained }} genes.

A standard analysis of such data ends in a list of thousands of significant genes.
The list does not say which entries would go if one donor had been missing, or if the analyst had made another defensible choice.
That matters, because results from small cohorts often replicate poorly {cite:p}`degen2025`, and a handful of replicates finds only part of the response {cite:p}`schurch2016`.
A Bayesian model states its assumptions and gives a probability for each direction, but it adds two worries of its own: the answer may be the prior's, and the sampler may not have converged.
The checks for both are well known {cite:p}`vehtari2021,kallioinen2024`.
They are seldom run for every gene, because a general-purpose sampler makes even one fit of all genes slow, and the checks need many.

This paper runs them.
It asks which dexamethasone responses to trust, which not, and why, and it contributes three things:

1. A negative-binomial model with priors learned from all genes, and a sampler for its exact posterior that is fast enough to refit every gene many times. We check it against Stan {cite:p}`carpenter2017`.
2. An audit of each gene: whether its sampler converged, whether DESeq2 and edgeR agree, and whether its call survives three other priors and the loss of each donor.
3. A manuscript that computes itself. Its results are filled in when it is built, the build fails if a stated finding stops being true, and the same notebooks run on a reader's own counts.

The program is called candorseq, which is also how the figures label the Bayesian model.
"""

# %% [markdown] tags=["own-data"]
"""
This report compares {{ comparison }}, in {{ samples }} samples.
It asks which genes differ, and then how far each answer can be trusted.
A list of significant genes does not say which entries would go if one {{ unit }} had been missing, or if the analyst had made another defensible choice, and results from small experiments often replicate poorly {cite:p}`degen2025`.
So every gene is analysed by three methods (a Bayesian model, DESeq2 and edgeR), and the Bayesian model is fitted again under other priors and, where the design allows, without each {{ unit }}.
A gene whose call survives all of this, and whose change is not tiny, is called *robust*.

The report was written by the program candorseq, and its numbers were computed from the input described in {numref}`sec-reproducibility`.
It knows nothing of the experiment beyond the counts and the sample sheet.
*Our* calls, labelled candorseq in the figures, are those of its Bayesian model.
"""

# %% [markdown]
"""
To *call* a gene is to declare it up or down; {numref}`fig-workflow` follows the genes and the calls through the analysis.
{numref}`sec-data` and {numref}`sec-preprocessing` describe the data and their flaws, {numref}`sec-model` and {numref}`sec-convergence` the model and its computation, and {numref}`sec-artefacts` how well it fits.
The results are in {numref}`sec-comparison` and {numref}`sec-sensitivity`, and {numref}`sec-robust` names the genes.
A reader in a hurry can go to the recommendations in {numref}`sec-recommendations`; {numref}`sec-glossary` explains the terms.

:::{figure} workflow
**The analysis, with the number of genes at each step.** Three methods see the same genes and design.
The Bayesian calls are then tested by refitting, and a gene is robust if all three methods call it, neither test flags it and its change is not tiny. A gene can have both flags.
:::
"""

# %%
import helpers
from candorseq.checks import agreement
from candorseq.plots.workflow import workflow

run = helpers.run()
design, audit, genes = run.dataset.design, run.audit, run.retained
unit = "donor" if design.question.block else "sample"
calls = (agreement.run_calls(run) != 0).sum()
members = agreement.patterns(genes)
found, agreed = members.sum(), members[members["all_agree"]].sum()
helpers.values(
    comparison=design.comparison.description,
    samples=len(design.samples),
    unit=unit,
    units=len(set(design.units)),
    residual_df=design.residual_df,
    retained=len(genes),
)

converged = len(genes) - found["unconverged"]
leave_out = f"{agreed['block_sensitive']:,} of these flagged" if audit.left_out else "not run"
stages = [
    [("Counts", f"{len(run.results):,} genes × {len(design.samples):,} samples")],
    [("Filter and normalise", f"{len(genes):,} genes retained")],
    [
        ("DESeq2", f"{calls['DESeq2']:,} called"),
        ("Bayesian model", f"{converged:,} converged; {calls['candorseq']:,} called"),
        ("edgeR", f"{calls['edgeR']:,} called"),
    ],
    [("Agreement", f"{found['all_agree']:,} called by all three")],
    [
        ("Three other priors", f"{agreed['prior_sensitive']:,} of these flagged"),
        (f"Without each {unit}", leave_out),
    ],
    [("Robust genes", f"{found['robust']:,}" if audit.every_fold_ran else "not run")],
]
helpers.figure("workflow", workflow(stages))
