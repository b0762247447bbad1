# %% [markdown]
r"""
# The data and their flaws

The analysis compares {{ comparison }} in {{ samples }} samples{% if block %}, from {{ units|count("donor") }} (column {{ block|code }}){% endif %}.
{% if suspects %}
{{ suspects|length|count("sample")|sentence }} {{ "needs" if suspects|length == 1 else "need" }} a second look: {{ suspects|map(attribute="sample")|listing }} ({numref}`sec-data-verdicts`).
{% elif swap_unchecked %}
No library looks failed, but the design is too small to check every label.
{% else %}
No library looks failed or mislabelled.
{% endif %}
The design leaves {{ residual_df|count("residual degree") }} of freedom from which to learn how much each gene varies.
This section measures each flaw of the data, and {numref}`tab-flaws` says what the model does about it.
"""

# %%
import numpy as np

import helpers
from candorseq import swaps, verdicts
from candorseq.checks import libraries, structure
from candorseq.checks.suspects import without_suspects
from candorseq.companions.questions import LOW_COUNT, four_questions
from candorseq.plots import samples as plots

run = helpers.run()
dataset, design = run.dataset, run.dataset.design
block = design.question.block
helpers.values(
    comparison=design.comparison.description,
    condition=design.question.condition,
    samples=len(design.samples),
    group_sizes=list(design.comparison.sizes.values()),
    block=block,
    units=len(set(design.units)),
    residual_df=design.residual_df,
)

# %% [markdown] tags=["airway"]
r"""
## The experiment

Dexamethasone, a synthetic glucocorticoid, binds the glucocorticoid receptor, a transcription factor, which then raises the expression of some genes and lowers that of others.
{cite:t}`himes2014` grew primary airway smooth muscle cells from four donors with no chronic illness.
Each cell line was treated for 18 hours with 1 µM dexamethasone or with vehicle alone, and sequenced as paired-end reads on an Illumina HiSeq 2000 (GEO accession GSE52778).
We use the counts that Michael Love prepared for Bioconductor's `airway` package (LGPL), on Ensembl 75 genes.
These leave out the study's two arms with albuterol.
The sample sheet gives the treatment in column `dex`, as trt or untrt, and the cell line in column `cell`.

The study describes all four donors as white men, but one cell line looks female.
Both libraries of {{ female.donor }} have at least {{ female.xist }} reads of *XIST*, against at most {{ female.others_xist|words }} in any other.
The same two have at most {{ female.y|words }} reads of any of the Y-linked genes {{ y_linked|map("italic")|listing }}, of which every other library has at least {{ female.others_y }}.
They agree with each other, so the pairing holds, and the donor term absorbs the difference in baseline.

Every donor supplies both conditions, so the drug's effect can be measured within a cell line, free of the differences between people.
We use *donor* and *cell line* for the same thing.
No culture was replicated, so a donor's own response to the drug cannot be told from noise in one of that donor's libraries.
"""

# %% tags=["airway"]
cultures = design.sheet.groupby(["cell", "dex"]).size()
helpers.claim(len(cultures) == 8 and cultures.max() == 1, "Four donors give one library per arm.")

Y_LINKED = ["DDX3Y", "KDM5D", "RPS4Y1"]
by_symbol = run.experiment.counts.set_axis(list(run.experiment.symbols))
xist, y_linked = by_symbol.loc["XIST"], by_symbol.loc[Y_LINKED]
donor = design.sheet["cell"][xist.idxmax()]
own = design.sheet["cell"] == donor
female = {
    "xist": xist[own].min(),
    "others_xist": xist[~own].max(),
    "y": y_linked.loc[:, own].max(axis=None),
    "others_y": y_linked.loc[:, ~own].min(axis=None),
}
helpers.values(female=female | {"donor": donor}, y_linked=Y_LINKED)
helpers.claim(
    female["xist"] > 100 * female["others_xist"] and female["others_y"] > 100 * female["y"],
    "Both libraries of one cell line, and no others, look female.",
)

# %% [markdown]
r"""
## Depth and zeros

The libraries hold from {{ fewest_reads }} to {{ most_reads }} reads, a ratio of {{ library_ratio|fixed(1) }} ({numref}`fig-libraries`).
{% if zero_or_nearly_share %}
Of the {{ rows }} rows in the count table, {{ all_zero or "none" }} {{ "is" if all_zero == 1 else "are" }} zero in every sample, and {{ zero_or_nearly_share|percent }} have fewer than {{ low_count }} reads in all.
{% else %}
Each of the {{ rows }} rows in the count table has at least {{ low_count }} reads.
{% endif %}
In the {{ retained }} genes that pass the filter ({numref}`sec-preprocessing`), {{ zero_share|percent(1) }} of counts are zero and {{ low_share|percent(1) }} are below {{ low_count }}.
A zero is an observation, and not a missing value: it says that the gene was too rare to be seen at that depth.

:::{figure} libraries
**Depth and zeros in each library.** (a) Reads assigned to genes. (b) The share of all {{ rows }} genes with no reads. (c) The same for the {{ retained }} retained genes, on its own scale. Colour gives the group.
:::
"""

# %%
counts = libraries.analysed_counts(run.experiment, design)
library = libraries.library_table(counts, dataset)
rows = libraries.filter_counts(counts, dataset, run.settings.preprocessing)
library_ratio = library["reads"].max() / library["reads"].min()
sparse_share = (rows["all_zero"] + rows["nearly_zero"]) / rows["rows"]
zero_share = np.mean(dataset.counts == 0)
helpers.values(
    rows=rows["rows"],
    all_zero=rows["all_zero"],
    retained=rows["retained"],
    zero_or_nearly_share=sparse_share,
    fewest_reads=library["reads"].min(),
    most_reads=library["reads"].max(),
    library_ratio=library_ratio,
    zero_share=zero_share,
    low_count=LOW_COUNT,
    low_share=np.mean(dataset.counts < LOW_COUNT),
    top_share=library["top_share"].agg(["min", "max"]),
    top_genes=libraries.TOP_GENES,
)
helpers.figure("libraries", plots.libraries(library, design))

# %% [markdown] tags=["airway"]
"""
The table is mostly empty, but its zeros belong to genes that these cells hardly express.
"""

# %% tags=["airway"]
helpers.claim(sparse_share > 0.5, "The airway table is mostly empty.")
helpers.claim(zero_share < 0.01, "The retained genes have few zeros.")

# %% [markdown]
r"""
## What separates the samples

{% macro follows(pc) %}{% if pc.follows == depth_name %}follows sequencing depth{% elif pc.follows %}follows {{ pc.follows|code }}{% else %}follows no variable of the design, nor depth{% endif %}{% endmacro %}
Among the {{ top }} {{ "most variable" if top < retained else "retained" }} genes, the first principal component holds {{ components[0].share|percent }} of the variance and {{ follows(components[0])|markdown }}.
The second holds {{ components[1].share|percent }} and {{ follows(components[1])|markdown }} ({numref}`fig-pca`).
We say that a component follows the variable that explains most of it, if the adjusted $R^2$ is at least {{ least_r2|fixed(1) }}.
{% if block_outweighs_share is not none %}
Gene by gene, the donor outweighs the tested contrast, by mean square, in {{ block_outweighs_share|percent }} of retained genes.
{% endif %}
{% if adjusted %}
With the fitted effects of {{ adjusted|map("code")|listing }} subtracted, the first component holds {{ components_after[0].share|percent }} and {{ follows(components_after[0])|markdown }}.
Subtracting fitted effects also removes some noise, so that panel flatters the separation; the model is fitted to the raw counts.
{% endif %}
{numref}`fig-distances` compares the samples on all retained genes.
For {{ nearest_in_group }} of the {{ samples }} samples, the nearest other sample is in the same group.

:::{figure} pca
**Principal components of the samples**, from variance-stabilised counts of the {{ top }} {{ "most variable" if top < retained else "retained" }} genes{% if adjusted %}, (a) as observed and (b) after subtracting the fitted effects of {{ adjusted|map("code")|listing }}{% endif %}. Colour gives the group.{% if donors_marked %} Shapes and lines mark each donor's samples.{% endif %}{% if suspects %} Suspect samples are named{% if suspects|length > most_annotated %}, up to {{ most_annotated|words }}{% endif %}.{% endif %} Axes are in log₂ units.
:::

:::{figure} distances
**Distances between samples**: the root mean square difference in variance-stabilised counts over all {{ retained }} retained genes. Dark cells are similar samples. The order is that of average-linkage clustering, and the strip on the left gives each sample's group.
:::
"""

# %%
judged = verdicts.sample_verdicts(dataset, run.priors)
suspects = judged[judged["verdict"] != verdicts.FINE]

terms = {term.name: term for term in swaps.adjusted_terms(design)}
views = {"As observed" if terms else "": structure.principal_components(run.stabilised)}
if terms:
    title = "Donor removed" if list(terms) == [block] else "Adjusted terms removed"
    adjusted = structure.without_adjusted_terms(run.stabilised, design)
    views[title] = structure.principal_components(adjusted)
explained = [structure.explained_components(view, dataset) for view in views.values()]
outweighs = None
if block in terms:
    outweighs = structure.outweighs_condition(run.stabilised, design, terms[block])

distances = structure.sample_distances(run.stabilised, design.samples)
nearest_in_group = structure.nearest_in_group(distances, design)
helpers.values(
    top=min(structure.TOP_GENES, len(dataset.rows)),
    least_r2=structure.FOLLOWS,
    depth_name=structure.DEPTH,
    adjusted=list(terms),
    components=explained[0],
    components_after=explained[-1],
    block_outweighs_share=outweighs,
    nearest_in_group=nearest_in_group,
    donors_marked=bool(block) and len(set(design.units)) <= plots.MOST_MARKED,
    most_annotated=plots.MOST_ANNOTATED,
)
helpers.figure("pca", plots.components(views, design, suspects.index))
helpers.figure("distances", plots.distances(distances, design))

# %% [markdown] tags=["airway"]
"""
Dexamethasone is therefore the largest single pattern in the data, and the cell line is the next.
In a large minority of genes the cell line matters more than the drug.
An analysis that ignored the pairing would count all of that as noise, at a cost that {numref}`sec-artefacts` measures.
"""

# %% tags=["airway"]
leading = list(explained[0]["follows"].iloc[:2])
helpers.claim(
    leading == ["dex", "cell"], "The drug is the largest pattern, the cell line the next."
)
helpers.claim(0.25 < outweighs < 0.5, "The cell line outweighs the drug in a large minority.")

# %% [markdown]
r"""
(sec-data-verdicts)=
## A verdict on each sample

{% if not suspects %}
All {{ samples }} samples are judged fine{% if swap_unchecked %}, as far as they could be checked{% endif %} ({numref}`tab-verdicts`).
{% else %}
{{ suspects|length|words|sentence }} of the {{ samples }} samples {{ "is" if suspects|length == 1 else "are" }} suspect ({numref}`tab-verdicts`, {numref}`fig-verdicts`).
{% if without_suspects.ran %}
Without {{ "it" if suspects|length == 1 else "them" }}, and with the priors learned anew, the number of calls goes from {{ without_suspects.calls_before }} to {{ without_suspects.calls_after }}: {{ without_suspects.lost }} lost{% if without_suspects.reversed %} ({{ without_suspects.reversed }} of them reversed){% endif %} and {{ without_suspects.gained }} gained.
{% else %}
The refit without {{ "it" if suspects|length == 1 else "them" }} was not run, because the remaining samples cannot answer the question.
{% endif %}
Every other result in this report includes {{ "this sample" if suspects|length == 1 else "these samples" }}.
If the lab's records confirm a fault, correct the sample sheet or use `--exclude`, and run again.
A longer gene list is not by itself a reason to drop a sample.
{% endif %}
{% if swap_unchecked %}
The check for swaps was not run for {{ swap_unchecked|listing }}: it needs {{ smallest_group|words }} sound samples in a group, and replicates to compare with.
{% endif %}
{% if excluded %}
Left out on request, before any analysis: {{ excluded|listing }}.
{% endif %}

A *failed library* has under {{ least_depth|percent }} of the typical sample's reads, or lacks over {{ most_lost|percent }} of the genes that its group shows well, and three times as many as the median sample does.
A *likely swap* fits the design far better under another label, and genes that differ sharply between the two labels bear this out.
An *outlier* lies over {{ distance_limit|fixed(1) }} times as far from its neighbours as is typical, after allowing for its depth.
These are rules of thumb, from counts alone.
They miss a swap between groups that differ little, and they cannot tell a wrong label from a sample that did not respond.
A strong batch effect that the design omits can also pass for a swap or an outlier, above all in a small experiment in which few genes change.

:::{table} verdicts
**Each sample's verdict**{% if listed < samples %}, for the {{ listed }} of {{ samples }} samples that are suspect or lie farthest from their neighbours{% endif %}. Distance is to the sample's neighbours, as a multiple of the typical such distance.
:::

{% if suspects or listed < samples %}
:::{figure} verdicts
**Depth and distance of every sample.** Samples left of the vertical line are failed libraries, and those above the horizontal line are outliers. Rings mark all suspect samples. Colour gives the group.
:::
{% endif %}
"""

# %%
MOST_LISTED = 16
shown = judged.assign(group=design.comparison.groups, unit=design.units, reads=library["reads"])
if len(shown) > MOST_LISTED:
    worst = shown.assign(suspect=shown.index.isin(suspects.index))
    worst = worst.sort_values(["suspect", "distance"], ascending=False)
    shown = worst.head(np.clip(len(suspects), 12, 40))
columns = {"group": "Group", **({"unit": "Donor"} if block else {})}
columns |= {"reads": "Reads", "distance": "Distance", "verdict": "Verdict"}
if len(suspects):
    shown = shown.assign(reason=shown["reason"].where(shown["verdict"] != verdicts.FINE, ""))
    columns["reason"] = "Reason"
table = shown[list(columns)].rename(columns=columns).rename_axis("Sample")
helpers.table("verdicts", table, {"Distance": 2})
if len(suspects) or len(shown) < len(judged):
    helpers.figure("verdicts", plots.verdicts(judged, design))

helpers.values(
    suspects=suspects[["verdict", "reason"]],
    swap_unchecked=judged.index[~judged["swap_checked"] & (judged["verdict"] != verdicts.FAILED)],
    without_suspects=without_suspects(run, judged, helpers.workers()),
    excluded=run.experiment.sheet.index.difference(design.samples),
    listed=len(shown),
    least_depth=verdicts.LEAST_DEPTH,
    most_lost=verdicts.MOST_LOST,
    distance_limit=verdicts.distance_limit(len(judged)),
    smallest_group=swaps.SMALLEST_GROUP,
)

# %% tags=["airway"]
helpers.claim(suspects.empty and judged["swap_checked"].all(), "Every airway sample is fine.")

# %% [markdown]
r"""
## The flaws, and what remains of them

A model can allow for a flaw, but it cannot supply information that the experiment lacks.
{numref}`tab-flaws` therefore ends each row with the risk that remains.

:::{table} flaws
**The flaws of these data**: their measured size, what each would do to a naive analysis, the model's answer, and the risk that remains.

| Flaw | Size here | Consequence | What the model does | Remaining risk |
|---|---|---|---|---|
| {{ "Few" if residual_df < 20 else "Finite" }} replicates | {{ group_sizes|listing }} samples in the compared groups; {{ residual_df|count("residual degree") }} of freedom | A gene's variance is uncertain, and one that looks small by chance gives a false call | Shares a dispersion prior between genes, and averages over each gene's dispersion | Small effects are missed; marginal calls depend on the prior |
| Uneven depth | {{ library_ratio|fixed(1) }}-fold between libraries | Every gene looks higher in a deep library | Takes size factors as an offset, so that shallow libraries weigh less | Size factors are treated as known |
| Composition | The top {{ top_genes }} genes take {{ top_share.min|percent }} to {{ top_share.max|percent }} of a library | A rise in abundant genes looks like a fall in all others | {{ "Uses the size factors or control genes that were given" if factors_chosen else "Normalises on the median gene, not on total reads" }} | {{ "An error in them shifts every effect" if factors_chosen else "A shift of most genes in one direction is invisible" }} |
| Zeros and low counts | {{ zero_or_nearly_share|percent }} of rows and {{ low_share|percent(1) }} of retained counts are below {{ low_count }} | Ratios of small counts are wild or infinite | Filters, models counts as counts, and shrinks effects | If one group is all zero ({{ size_from_prior|count("gene") }}), the prior sets the size |
| Variation beyond counting noise | {{ variation|percent }} between replicates in the median gene, by our fit | A Poisson test calls too many genes | Gives each gene its own dispersion | A large effect can be taken for dispersion |
{% if block_outweighs_share is not none -%}
| Differences between donors | Larger than the contrast in {{ block_outweighs_share|percent }} of genes | They hide real effects | Fits an effect of each donor on each gene | Donors that respond differently count as noise |
{% endif -%}
| Outlying {{ "donors" if block else "samples" }} | {{ "One stands out in " ~ influential|count("gene") if influence_tested else "Not run: too few replicates" }} | One library can make or break a call | Widens the interval; the audit refits without each {{ "donor" if block else "sample" }} | An artefact and a real exception look alike |
| Unrecorded batches | Unknown | One that lines up with the groups gives false calls in every method | Takes out part of what shows in the residuals; {numref}`sec-artefacts` looks for one there | One that matches the groups exactly leaves no trace |
:::

{numref}`tab-questions` checks the analysis against four common errors in handling counts{% if airway %}, which {numref}`sec-common_errors` explains{% endif %}.

:::{table} questions
**Four questions for any analysis of counts.** Dispersions and p-values in the last column are DESeq2's, so the variation between replicates need not match ours in {numref}`tab-flaws`.
:::
"""

# %%
helpers.values(
    factors_chosen=dataset.factors_chosen,
    size_from_prior=(run.retained["note"] == "size_from_prior").sum(),
    variation=np.sqrt(run.posterior["dispersion"].median()),
    influence_tested=run.audit.influence["pvalue"].notna().any(),
    influential=run.retained["influential_block"].notna().sum(),
)
helpers.table("questions", four_questions(dataset, run.audit.deseq2))
