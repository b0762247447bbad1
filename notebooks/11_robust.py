# %% [markdown]
r"""
# Robust and fragile genes

{% set s = pages.sensitivity %}
{% if s.complete %}
The checks of {numref}`sec-sensitivity` leave {{ s.robust|count("robust gene") if s.robust else "no robust gene" }}.
{% else %}
No gene can be robust, because the design is too small to leave out every {{ s.unit }} in turn ({numref}`sec-sensitivity`).
{% endif %}
{% if not deseq2_calls %}
DESeq2 makes no call to examine.
{% elif not doubted %}
No check that was run casts doubt on DESeq2's {{ deseq2_calls|count("call") }}.
{% endif %}

{% if s.robust %}
## The robust set

No refit can expose a small change that shared noise has feigned in every {{ s.unit }}.
In the yeast replicates of the supplement, small changes that pass both flags have the wrong sign several times as often as larger ones.
So a robust gene must also change at least {{ s.least_fold|fixed(2) }}-fold, which here excludes {{ s.too_small|count("unflagged gene") }}.
That limit is the standard error that noise of {{ shared_noise|fixed(2) }} log₂ units in each sample would give; it falls as replicates are added.

The robust set holds {{ s.robust|count("gene") }}, {{ robust_up }} up and {{ s.robust - robust_up }} down: {{ (s.robust / s.agreed)|percent }} of those on which the three methods agree.
Their median change is {{ robust_fold|fixed(1) }}-fold, and {{ robust_large|words if robust_large else "none" }} change{{ "s" if robust_large < 2 else "" }} at least two-fold.
{numref}`tab-robust-strongest` lists the strongest.
Robust means that the call survived these checks on these samples.
It does not mean that the effect is large or direct, or that it has been replicated, and the set has no error rate of its own.

:::{table} robust-strongest
**The strongest robust genes**: those whose 95% intervals lie farthest from zero, in each direction.
LFC is the posterior mean log₂ fold change, {{ "dexamethasone against untreated" if airway else s.comparison }}.
The last two columns are the estimate closest to zero under the other priors, and in the leave-out fits.
{% if unbounded %}† One group has no reads, so the size of the change comes from the prior.{% endif %}
:::
{% endif %}

{% if doubted %}
## What DESeq2 alone would not have shown

DESeq2 calls {{ deseq2_calls|count("gene") }}, and {{ doubted|words }} fail{{ "s" if doubted == 1 else "" }} at least one check.
{numref}`tab-robust-fragile` counts each under its gravest reason, from the top down, and lists the most significant of each kind.
{% if airway %}
Few of them lean on a donor.
Most are changes too small to be robust, or calls that the narrower prior undoes.
{% endif %}
Fragile does not mean false, but these genes need other evidence before a conclusion rests on them.

:::{table} robust-fragile
**Fragile genes on DESeq2's list.** For each reason, with its number of genes in brackets, those with the smallest p-values.
LFC is the log₂ fold change, and a small change is under {{ s.least_fold|fixed(2) }}-fold.
*Other priors* {% if s.fits %}and *Leave-out* give{% else %}gives{% endif %} our estimate closest to zero, or farthest past it, in those refits.
:::
{% endif %}
"""

# %%
import pandas as pd

import helpers
from candorseq import tiers
from candorseq.checks import agreement, cases, stability

run = helpers.run()
genes, audit, posterior = run.retained, run.audit, run.posterior
unit = "donor" if run.dataset.design.question.block else "sample"
lfc, unbounded = genes["log2FoldChange"], genes["note"] == "size_from_prior"
columns = pd.DataFrame(
    {
        "Gene": genes["name"],
        "Mean count": genes["baseMean"],
        "DESeq2 LFC": genes["deseq2_log2FoldChange"],
        "Adjusted p": genes["deseq2_padj"],
        "LFC": lfc,
        "Lower": genes["lower"],
        "Upper": genes["upper"],
        "Other priors": lfc * stability.least_retained(posterior, audit.other_priors),
        "Leave-out": lfc * stability.least_retained(posterior, audit.left_out),
    }
)
columns = columns if audit.left_out else columns.drop(columns="Leave-out")
formats = dict.fromkeys(columns.columns[1:], 2) | {"Mean count": 0}
formats["Adjusted p"] = lambda p: helpers.number(p, 1)


def gene_table(name, table):
    helpers.table(name, table, {key: form for key, form in formats.items() if key in table})


robust, strongest = genes[genes["robust"] == "true"], cases.strongest_robust(genes, 8)
if len(robust):
    marked = columns.assign(Gene=genes["name"].mask(unbounded, genes["name"] + " †"))
    gene_table(
        "robust-strongest", marked.loc[strongest.index].drop(columns=["DESeq2 LFC", "Adjusted p"])
    )

reported = genes[agreement.run_calls(run)["DESeq2"] != 0]
doubts = cases.doubts(reported).value_counts()
reasons = {
    "block": f"Leans on one {unit}",
    "peer": "Methods differ",
    "prior": "Leans on the prior",
    "small": "Small change",
    "uncalled": "Not called by us",
    "unconverged": "Not converged",
}
if len(doubts):
    fragile = cases.fragile(reported, 3)
    table = columns.loc[fragile.index].drop(columns=["Mean count", "Lower", "Upper"])
    reason = fragile["doubt"].map(lambda doubt: f"{reasons[doubt]} ({doubts[doubt]:,})")
    table.insert(0, "Reason", reason.mask(reason.duplicated(), ""))
    gene_table("robust-fragile", table)
helpers.values(
    shared_noise=tiers.SHARED_NOISE,
    robust_up=(robust["call"] == "up").sum(),
    robust_fold=2 ** lfc[robust.index].abs().median(),
    robust_large=(lfc[robust.index].abs() >= 1).sum(),
    strongest={
        way: strongest["name"][strongest["call"] == way].to_numpy()[:3] for way in ("up", "down")
    },
    unbounded=unbounded[strongest.index].any(),
    deseq2_calls=len(reported),
    doubted=doubts.sum(),
    doubts=doubts,
)

# %% tags=["airway"]
claim, agreed = helpers.claim, (genes["tier"] == "all_agree").sum()
claim(len(robust) >= agreed / 2, "At least half of all_agree is robust.")
claim(doubts["block"] < 0.25 * doubts.sum(), "Few fragile DESeq2 calls lean on a donor.")
claim(
    doubts["prior"] + doubts["small"] > 0.75 * doubts.sum(),
    "Most fragile DESeq2 calls are small, or lean on the prior.",
)
