# %% [markdown]
"""
# {{ "Abstract" if airway else "Summary" }}

{% set s = pages.sensitivity %}
{% set c = pages.comparison %}
"""

# %% [markdown] tags=["airway"]
"""
A small RNA-seq experiment yields a long list of significant genes, and little sign of which entries would survive another prior or the loss of one donor.
We audit every gene of a standard example, airway smooth muscle cells from four donors with and without dexamethasone (GSE52778).
A Bayesian negative-binomial model, with priors learned from all genes, is sampled by an exact method that is checked against Stan and is fast enough to refit many times.
{% if c.tiers.unconverged %}Of {{ s.genes }} retained genes, all but {{ c.tiers.unconverged|words }}{% else %}All {{ s.genes }} retained genes{% endif %} pass their own convergence checks.
The model calls {{ s.called }} up or down, and Python ports of DESeq2 and edgeR call {{ c.totals.DESeq2 }} and {{ c.totals.edgeR }}; all three agree on {{ s.agreed }}.
Of these, {{ s.robust }} are robust, six known glucocorticoid targets among them: they keep their direction, with a probability of at least {{ (1 - s.most_doubt)|percent }}, under three other priors, depend on no single donor, and change at least {{ s.least_fold|fixed(2) }}-fold.
Leaving out a donor costs {{ s.ours.lost|min|percent }} to {{ s.ours.lost|max|percent }} of our calls, mostly through lost power; {{ (s.block_sensitive / s.called)|percent }} are flagged as leaning on one donor, but only {{ s.agreed_flags.block_sensitive|words }} of the agreed ones.
A sceptical prior puts {{ (s.prior_sensitive / s.called)|percent }} of our calls in doubt, and {{ (s.agreed_flags.prior_sensitive / s.agreed)|percent }} of the agreed ones, mostly calls that were barely made.
The calls that DESeq2 does not share go with smaller estimated dispersions; they carry information about direction, but we do not report them as findings.
A longer list does not show that our model is the more accurate, and on real replicates of other experiments the robust set is about as safe as an equally short list from DESeq2.
No check here can exclude an artefact that follows the treatment in every donor.
The paper computes its own results, and one command runs the same audit on a reader's counts.
"""

# %% [markdown] tags=["own-data"]
"""
{% set suspects = pages.data.suspects %}
{% set without = pages.data.without_suspects %}
{% set swaps_checked = not pages.data.swap_unchecked %}
This report compares {{ comparison }} ({{ groups }}).
Of the {{ rows }} genes in the count table, {{ s.genes }} had enough reads to analyse.

{% if not c.anyone %}
**No gene is called**, by the Bayesian model, DESeq2 or edgeR.
That does not show that nothing changes: this experiment may be too small to see it.
{% else %}
{% if s.robust %}
**{{ s.robust|count("gene")|sentence }} {{ "is" if s.robust == 1 else "are" }} robust** ({{ pages.robust.robust_up }} up, {{ s.robust - pages.robust.robust_up }} down): called by three methods, sure in direction under every prior tried, not dependent on one {{ s.unit }}, and changed at least {{ s.least_fold|fixed(2) }}-fold ({numref}`tab-robust-strongest`).
{% elif s.complete %}
**No gene is robust**, which would take a change of {{ s.least_fold|fixed(2) }}-fold, called by three methods, that survives other priors and does not depend on one {{ s.unit }}.
{% else %}
**No gene can be called robust**, because the design is too small to leave out each {{ s.unit }} in turn.
{% endif %}
The Bayesian model calls {{ s.called|count("gene") }}{% if s.called %} ({{ up }} up, {{ s.called - up }} down){% endif %}, DESeq2 {{ c.totals.DESeq2|words if c.totals.DESeq2 else "none" }} and edgeR {{ c.totals.edgeR|words if c.totals.edgeR else "none" }}{% if s.agreed %}; all three agree on {{ s.agreed|words }}{% endif %}.
{% if s.called %}
Of the Bayesian calls, {{ s.prior_sensitive|words if s.prior_sensitive else "none" }} depend{{ "s" if s.prior_sensitive < 2 else "" }} on the prior{% if s.fits %} and {{ s.block_sensitive|words if s.block_sensitive else "none" }} on one {{ s.leaves }}{% endif %}.
{% endif %}
{% endif %}
{% if c.tiers.unconverged %}
The sampler failed for {{ c.tiers.unconverged|count("gene") }}, which therefore {{ "has" if c.tiers.unconverged == 1 else "have" }} no Bayesian call.
{% endif %}
Every gene has a row in `results.tsv`; {numref}`sec-recommendations` says how to use it.

{% if suspects %}
**{{ suspects|length|count("sample")|sentence }} need{{ "s" if suspects|length == 1 else "" }} a look**, but {{ "was" if suspects|length == 1 else "were" }} kept in the analysis ({numref}`sec-data`).

{% for row in suspects[:most_suspects] %}
*{{ row.verdict|sentence }}:* {{ row.sample }}{% if s.unit == "donor" %} ({{ options.block }} {{ units[row.sample] }}){% endif %} {{ row.reason }}.

{% endfor %}
{% if suspects|length > most_suspects %}
Also suspect: {{ suspects[most_suspects:]|map(attribute="sample")|listing }}.
{% endif %}

{% if without.ran %}
Without {{ "it" if suspects|length == 1 else "them" }} the Bayesian model calls {{ without.calls_after|count("gene") }} in place of {{ without.calls_before|words if without.calls_before else "none" }}{% if without.lost or without.gained %}, losing {{ without.lost|words if without.lost else "none" }} and gaining {{ without.gained|words if without.gained else "none" }}{% endif %}.
{% else %}
The design is too small to show what would change without {{ "it" if suspects|length == 1 else "them" }}.
{% endif %}
{% set verdicts = suspects|map(attribute="verdict")|list %}
{% if "likely swap" in verdicts %}
Check a likely swap against the lab's records, and correct the sample sheet.
{% endif %}
{% if "failed library" in verdicts %}
Leave a failed library out with `--exclude`, and run again.
{% endif %}
{% else %}
**No sample stands out** as a failed library{{ ", a swap" if swaps_checked else "" }} or an outlier ({numref}`sec-data`).
{% if not swaps_checked %}
The check for swapped labels was not run for every sample, since it needs more replicates.
{% endif %}
{% if s.fits and s.called %}
Leaving out one {{ s.leaves }} loses at most {{ s.ours.lost|max|percent }} of the Bayesian calls (without {{ costliest }}), some of that simply because less data remain.
{% endif %}
{% endif %}

{% for notice in notices %}
**Notice.** {{ notice }}

{% endfor %}

# Methods, to paste into a paper

Differential expression was analysed with candorseq {{ versions.candorseq }}, comparing {{ comparison }} ({{ groups }}).
{% if options.exclude %}
{{ "Sample" if options.exclude|length == 1 else "Samples" }} {{ options.exclude|listing(1000) }} {{ "was" if options.exclude|length == 1 else "were" }} excluded.
{% endif %}
{% if others %}
The fit also included {{ others|count("sample") }} from other groups, with a mean for each group.
{% endif %}
Genes were kept if they had at least {{ [options.min_count, 1]|max|count("count") }} in total{% if options.min_cpm %} and at least {{ "%g"|format(options.min_cpm) }} per million in {{ smallest|words }} or more{% else %} in all{% endif %} of the compared samples ({{ s.genes }} of {{ rows }} genes).
Size factors were {% if options.size_factors %}supplied with the samples{% else %}estimated by the median of ratios{% if positive_counts %} of positive counts{% endif %} {cite:p}`love2014`{% if options.control_genes %} from {{ controls|count("control gene") }}{% endif %}{% endif %}{{ ", with gene-specific offsets for transcript length" if lengths else "" }}.
Each gene's counts were modelled as negative binomial{% if adjusted %}, adjusting for {{ adjusted|listing(100) }}{% endif %}, with a mixture of two Student-t priors on the log fold change, one of them fixed and wide, and a log-normal prior on the dispersion.
The priors were estimated from all retained genes{% if fixed %}, except that the effect prior's {{ fixed|listing }}{% endif %}{% if not options.prior_scale %}; the effect prior's scale was then widened by {{ (pages.model.widening - 1)|percent }}{% endif %}.
{% if pages.model.shift %}
Gene-specific offsets allowed for variation that was shared between genes, as estimated from the residuals.
{% endif %}
Posteriors were sampled by {{ "Stan" if options.engine == "stan" else "Markov chain Monte Carlo" }} ({{ options.chains|words }} chains of {{ options.draws }} draws), and {{ s.genes - c.tiers.unconverged }} genes met the convergence criteria (R-hat at most {{ max_rhat|fixed(2) }} and an effective sample size of at least {{ min_ess }}) {cite:p}`vehtari2021`.
A converged gene was called if its 95% credible interval {% if options.lfc_threshold %}lay beyond a log₂ fold change of ±{{ "%g"|format(options.lfc_threshold) }}{% else %}excluded zero{% endif %} and its s-value {cite:p}`stephens2017` was at most {{ "%g"|format(options.svalue) }}.
{% if not options.plain_rule %}
An estimate {% if options.lfc_threshold %}less than two-fold beyond that threshold{% else %}of less than two-fold{% endif %} also needed a local false sign rate of at most {{ pages.model.guards.small }}, and calls were made only if that rate was at most {{ pages.model.guards.surest }} for some gene.
{% endif %}
The same genes and design were analysed with PyDESeq2 {{ versions.pydeseq2 }} (Wald test) {cite:p}`love2014,muzellec2023` and with edgeR's quasi-likelihood method as implemented in edgepython {{ versions.edgepython }}{% if not c.factors_chosen %} (TMM normalisation){% endif %} {cite:p}`lund2012,pachter2026`, at a false discovery rate of {{ c.fdr|number(1) }}{% if options.lfc_threshold %} and with the same fold-change threshold{% endif %}.
The Bayesian model was refitted with the prior's scale divided by {{ s.factor|int }}, multiplied by {{ s.factor|int }} and fixed at {{ s.fixed_scale|number(1) }}{% if s.complete %}, and without each {% if s.grouped %}of {{ s.folds|words }} folds of {% endif %}{{ "block" if options.block else "sample" }}{{ "s" if s.grouped else "" }} in turn{% endif %}.
{% if s.complete %}
A gene was considered robust if all three methods called it in the same direction, its estimated change was at least {{ s.least_fold|fixed(2) }}-fold, its local false sign rate stayed at or below {{ s.most_doubt|percent }} under every prior, and in every leave-out fit its direction kept a posterior probability of at least {{ s.least_probability|percent }} and its estimate at least {{ s.least_effect|percent }} of its size.
{% else %}
The design was too small to leave out each {{ s.unit }} in turn, so no gene was classed as robust.
{% endif %}

*The numbers in square brackets point to this report's references.*
"""

# %% tags=["own-data"]
import helpers
from candorseq.checks.provenance import normalisation
from candorseq.checks.stability import call_changes
from candorseq.draws import MAX_RHAT, MIN_ESS
from candorseq.verdicts import sample_verdicts, verdict_notices

run = helpers.run()
design, settings = run.dataset.design, run.settings
question, sizes = design.question, design.comparison.sizes
verdicts = sample_verdicts(run.dataset, run.priors)
refits = {name: refit["direction"] for name, refit in run.audit.left_out.items()}
lost = call_changes(run.posterior["direction"], refits)["lost"] if refits else None
roles = {"block": [question.block], "batch": question.batch, "covariate": question.covariate}
fitted = {term.name for term in design.terms}
fixed = {
    "scale was": settings.priors.prior_scale,
    "degrees of freedom were": settings.priors.prior_df,
}
helpers.values(
    comparison=design.comparison.description,
    groups="; ".join(f"{group}: n = {size}" for group, size in sorted(sizes.items())),
    rows=len(run.results),
    up=(run.results["call"] == "up").sum(),
    units=dict(zip(design.samples, design.units, strict=True)),
    most_suspects=6,
    costliest=lost.idxmax() if refits else None,
    notices=[notice for notice in run.notices if notice not in verdict_notices(verdicts)],
    versions=run.record["versions"],
    options=settings.options(),
    others=(~design.compared).sum(),
    smallest=min(sizes.values()),
    **normalisation(run),
    adjusted=[f"{n} ({role})" for role, names in roles.items() for n in names if n in fitted],
    fixed=[f"{name} fixed at {value:g}" for name, value in fixed.items() if value is not None],
    max_rhat=MAX_RHAT,
    min_ess=MIN_ESS,
)
