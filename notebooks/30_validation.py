# %% [markdown] tags=["airway"]
r"""
# Validation on real replicates

{% set targets = pages.held_out.targets + pages.flags.targets + pages.known_truth.targets %}
Airway has no known truth, so agreement with DESeq2 there proves little.
Experiments with many replicates can do better: analyse a few samples, and judge the result by the rest.
We set targets for such a test before building the method, and it meets {{ targets|selectattr("met")|list|length|words }} of the {{ targets|length|words }} ({numref}`tab-validation-targets`).
Its estimates are a little more accurate than the best peer's, its calls have no more wrong signs than DESeq2's, and its intervals hold their level, though not among the calls of every kind of experiment.
But it is not uniformly better: among noisy, unpaired human samples it finds far fewer of a handful of planted effects.
The method was also mainly tuned on these two experiments, and on a third it has no lead ({numref}`sec-unseen`).

:::{table} validation-targets
**Every target, as measured with the default settings.**
Brackets hold 95% intervals over splits.
The verdict goes by the estimate alone, so read it with its interval.
The details are in {numref}`sec-held_out`, {numref}`sec-known_truth` and {numref}`sec-flags`.

| Target | Data | Measured | Verdict |
|---|---|---|---|
{% for target in targets %}
| {{ target.goal if loop.changed(target.goal) else "" }} | {{ target.data }} | {{ target.measured }} | {% if target.met %}Met{% else %}**Missed**{% endif %} |
{% endfor %}
:::

## Two experiments

*Yeast* compares {{ yeast.WT }} wild-type cultures with {{ yeast.snf2 }} that lack *SNF2* {cite:p}`gierlinski2015,schurch2016`.
It is unpaired and deep, with a median of {{ (depth.yeast / 1e6)|fixed(1) }} million reads, and its replicates are very alike.
*pDC* compares plasmacytoid dendritic cells of {{ donors|words }} people, with and without rhinovirus (data of {{ pdc_credit }}).
It is paired and shallow, with {{ (depth.pDC / 1e6)|fixed(1) }} million reads, and its donors differ a good deal.
From both we dropped the libraries that the authors rejected, and from pDC those with a second treatment or a second stock of virus, and any that had lost their partner.

## One harness

Every method gets the same counts, genes and design, and returns an estimate, a 95% interval and a call for each gene.
Ours runs with its defaults.
The peers are PyDESeq2 {cite:p}`love2014,muzellec2023`, edgeR's quasi-likelihood test {cite:p}`lund2012` and limma-voom {cite:p}`law2014`, each at an FDR of {{ fdr|fixed(2) }}.
*DESeq2 shrunken* has DESeq2's calls and the estimates of apeglm {cite:p}`zhu2019`, computed as in {numref}`sec-shrinkage`.
The *robust set* is those of our calls that the audit marks `robust`.

To keep the cost down, the splits in which many genes change use a random subset of the genes that pass the filter, drawn afresh each time ({numref}`tab-validation-plan`).
Size factors then come from all genes and are the same for every method, while each method learns its priors or trends from the subset alone.
Where few genes change or none, every gene is kept, since the cut of an FDR then depends on their number.
Each method runs once per split, and all questions are answered from those results.

:::{table} validation-plan
**What was run.** Splits are counted per data set. Null splits are {{ null_size|words }} against {{ null_size|words }}.
:::

Genes of one split share its samples, so our intervals come from the variation between splits: they are $t$ intervals from a jackknife that leaves out one split of each setting at a time.
They describe these two experiments, whose samples recur from split to split, and not experiments in general.

## What was tuned, and on what

These results flatter the method, in ways that a reader should weigh.
The form of the prior and the constants of {numref}`tab-validation-tuned` were all chosen to meet these targets, on other splits of the same samples.
Four earlier versions were judged, missed targets, and were revised; the last of them was judged on the splits reported here.
The change that followed it, the quiet case of the shift, was chosen on other splits.
A first draw of the splits with a responding minority ({numref}`sec-shared_noise`) showed a loss of power and led to one more revision, after which they were drawn again.
The margins on yeast are as small as the differences between one set of splits and the next.
On one earlier set our error was slightly larger than shrunken DESeq2's, so read the two as about equal there.
The rats of {numref}`sec-unseen` had a smaller part in the tuning, but no comparison in this paper is wholly blind.

:::{table} validation-tuned
**The constants that were tuned**, and the splits on which they were chosen. {numref}`sec-model`, {numref}`sec-sensitivity` and {numref}`sec-robust` define them.
:::
"""

# %%
import pandas as pd

import helpers
from candorseq import downloads, learning, priors, shared_noise, tiers
from candorseq.peers import FDR
from candorseq.settings import CallRule
from candorseq.validation.studies import Studies

studies = Studies(helpers.run().cache, helpers.workers())
plan, (yeast, pdc) = studies.plan, studies.sources
helpers.values(
    yeast=yeast.sheet["condition"].value_counts(),
    donors=pdc.sheet["donor"].nunique(),
    depth={s.name: s.experiment.counts[s.sheet.index].sum().median() for s in studies.sources},
    pdc_credit=downloads.CREDITS["pdc_rhinovirus"],
    fdr=FDR,
    null_size=plan.null_size,
)

number, listing = helpers.number, helpers.listing
rows = {
    "Held-out splits": (
        f"{plan.held_out_splits} each of {listing(plan.sizes)} per group",
        number(plan.held_out_genes),
        "The other samples",
    ),
    "Null splits": (
        number(plan.null_splits),
        "All",
        "No gene changes",
    ),
    "Many effects": (
        f"{plan.thinned_splits} for each shape",
        number(plan.thinned_genes),
        "Planted",
    ),
    "A responding minority": (
        f"{plan.minority_splits} even and {plan.minority_splits} uneven",
        number(plan.held_out_genes),
        "Planted",
    ),
    "Few effects": (
        f"{plan.few_splits} each with {listing(plan.changed)} changed",
        "All",
        "Planted",
    ),
    "One knock-down": (f"{plan.null_splits}, yeast only", "All", "Planted"),
}
table = pd.DataFrame(rows, ["Splits", "Genes", "Truth"]).T.rename_axis("Study")
helpers.table("validation-plan", table)

# %%
rule, both = CallRule(), "yeast and pDC"
tuned = {
    "Weight of the wide component": ([priors.WIDE_WEIGHT], f"Few effects, {both}"),
    "Widening of the scale": ([learning.WIDENING], f"Held-out, {both}"),
    "Broad response: share, bound": (
        [shared_noise.BROAD_SHARE, shared_noise.LARGEST_BROAD_SHIFT],
        f"Held-out, {both}",
    ),
    "From broad to strong": (shared_noise.BROAD_TO_STRONG, "Held-out, rat liver"),
    "From quiet to broad": (shared_noise.QUIET_TO_BROAD, "All kinds, all three experiments"),
    "Quiet response: bound, core, spread": (
        [shared_noise.LARGEST_QUIET_SHIFT, shared_noise.CORE, shared_noise.LARGEST_SPREAD],
        "Null and planted, all three experiments",
    ),
    "s-value and its two guards": (
        [rule.svalue, rule.small_lfsr, rule.surest_lfsr],
        f"Held-out and null, {both}; a time course in fission yeast",
    ),
    "Flags: doubt, direction, size kept": (
        [tiers.MOST_DOUBT, tiers.LEAST_DIRECTION_PROBABILITY, tiers.LEAST_RETAINED_EFFECT],
        f"Held-out, {both}",
    ),
    "Noise behind the least robust change": ([tiers.SHARED_NOISE], f"Held-out, {both}"),
}
rows = {name: (", ".join(f"{v:g}" for v in values), on) for name, (values, on) in tuned.items()}
table = pd.DataFrame(rows, ["Value", "Chosen on"]).T.rename_axis("Constant")
helpers.table("validation-tuned", table)
