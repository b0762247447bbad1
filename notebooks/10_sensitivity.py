# %% [markdown]
r"""
# Which calls survive

{% if not called %}
There is no Bayesian call to test, so no gene is robust.
The refits still show whether calls were lost to the prior or to one {{ unit }}.
{% elif complete %}
The Bayesian rule makes {{ called|count("call") }}, and {{ robust|words if robust else "none" }} {{ "is" if robust < 2 else "are" }} *robust*: made by all three methods, sure in direction under three other priors, not dependent on any one {{ unit }}, and for a change of at least {{ least_fold|fixed(2) }}-fold.
The choice of prior matters for {{ prior_sensitive|count("call") }}, and the loss of one {{ leaves }} for {{ block_sensitive|words if block_sensitive else "none" }}.
{% if airway %}
Most of these are calls that a peer had already declined; of the {{ agreed }} that all three methods make, only {{ agreed - robust - too_small }} are flagged.
{% endif %}
{% else %}
The Bayesian rule makes {{ called|count("call") }}, and {{ prior_sensitive|words if prior_sensitive else "none" }} depend{{ "s" if prior_sensitive < 2 else "" }} on the choice of prior.
The design is too small to leave out every {{ unit }} in turn, so that check was **not run**{% if fits %} in full{% endif %} and no gene can be called robust.
{% endif %}

## Another prior

We refitted every gene with the scale of the effect prior divided by {{ factor|int }}, multiplied by {{ factor|int }}, and fixed at {{ fixed_scale|number(1) }} (in natural logs) for all genes.
The prior's wide component (Equation {eq}`eq-model-effect`) stays as it is, so a large, well-measured effect can hardly fail this test.
A prior *undoes* a call if the gene's local false sign rate rises above {{ most_doubt|percent }}, or the refit does not converge.
A gene is `prior_sensitive` if any of the three undoes its call, or calls it when the main analysis does not ({numref}`tab-sensitivity-priors`, {numref}`fig-sensitivity-priors`).
{% if uncalled_flagged %}
The second case flags {{ uncalled_flagged|count("uncalled gene") }} in `results.tsv`; our other counts of the flag are among calls.
{% endif %}
A call can be lost without being undone, since it takes more certainty to make a call than to keep it.
We chose this rule, and the one for {{ unit }}s below, on two other experiments with many replicates ({numref}`sec-limitations-evidence`), by how well they predicted replication and how many genes they left unflagged.

This is a stress test, and the three priors are not equally plausible{% if learned %}: the main prior was learned from these data{% endif %}.
{% if airway %}
The narrower prior accounts for nearly all the flagged calls.
It undoes {{ (priors.narrower.undone / called)|percent }} of the calls, where the fixed scale undoes {{ (priors.fixed.undone / called)|percent }}, and no prior reverses one.
It no longer calls {{ robust_lost }} of the robust genes either, though it leaves their direction at least {{ (1 - most_doubt)|percent }} sure.

The flag mostly marks calls that were barely made.
It is raised for {{ by_evidence.sure|percent(1) }} of the calls with a local false sign rate of at most 0.001, and for {{ by_evidence.barely|percent }} of those above 0.005.
These tend to be small changes: of the calls of at least two-fold, {{ by_size.large|percent }} are flagged, and of those under 1.25-fold, {{ by_size.small|percent }}.
But a barely made call of over 1.5-fold is still flagged {{ barely_large|percent }} of the time.
Expression matters much less: {{ by_level[0]|percent }} of calls are flagged in the lowest fifth and {{ by_level[-1]|percent }} in the highest.
So the flag says little that the local false sign rate does not, and it never means that another prior calls the other way.
{% elif not called and priors.fixed.calls + priors.wider.calls %}
Calls that appear only under a wider or a fixed prior are no findings: a prior that expects large effects controls no error rate when there are none.
{% endif %}

:::{table} sensitivity-priors
**Calls under other priors.** Changes are counted against the main analysis. A call is lost if it no longer meets the whole call rule, and undone if its direction comes into doubt.
:::

:::{figure} sensitivity-priors
**Estimates across priors.** Each gene's posterior mean under another prior, against that of the main analysis; the dotted line is equality.
The most extreme genes lie outside the frame.
:::

{% if airway %}
The flag varies only the prior on effects, but the calls that DESeq2 does not share lean on the prior on dispersions.
So we also refitted {{ noisier.genes }} genes, evenly spread over expression, with that prior's trend multiplied by {{ factor|int }} and the effect's prior unchanged at any given dispersion.
This undoes {{ noisier.undone.bayes_only|percent }} of the `bayes_only` calls, {{ noisier.undone.intermediate|percent }} of the `intermediate` ones and {{ noisier.undone.robust|percent(1) if noisier.undone.robust else "none" }} of the robust ones.
Many calls that we alone make thus need our small dispersions, and the robust genes do not.
{% endif %}

## Without each {{ unit }}

{% if not fits %}
**Not run.** Without any one {{ unit }}, a group would be left without a replicate, or too few samples would remain to estimate the effect and its variance.
`block_sensitive` and `robust` read `not_run` in `results.tsv`, which is not a pass.
{% else %}
{% if grouped %}
One refit for each of the {{ units }} {{ unit }}s would be slow, and each would change little.
We dealt them, group by group and in order of name, into {{ folds|words }} folds, and left out each fold in turn.
Every {{ unit }} is thus left out once, with the rest of its fold, which as a rule is a harder test than leaving it out alone.
The folds are listed in {numref}`tab-sensitivity-folds`.
{% else %}
We left out each {{ unit }} in turn and refitted every gene.
{% endif %}
The genes, the size factors, our priors and the weights of Equation {eq}`eq-model-shift` stay as they were.
{% if not complete %}
The design cannot spare {{ skipped|listing }}, so {{ "that refit was" if skipped|length == 1 else "those refits were" }} not run.
{% endif %}
{% if called %}
A refit loses {% if ours.lost|min|percent != ours.lost|max|percent %}{{ ours.lost|min|percent }} to {% endif %}{{ ours.lost|max|percent }} of our calls, and {{ survivors|percent }} of the calls are made in every refit.
{% else %}
{% if ours.calls|max %}The refits make at most {{ ours.calls|max|count("call") }}.{% else %}No refit makes a call either.{% endif %}
{% endif %}

{% if grouped %}
:::{table} sensitivity-folds
**The folds**, and the number of Bayesian calls without each.
:::
{% endif %}

{% if called and compared %}
{numref}`fig-sensitivity-changed` sets the peers beside us.
{% if subset < genes %}
To save time they were refitted on {{ subset }} genes, evenly spaced in order of expression, and compared with their own fit of those genes to all samples; our calls are counted on the same genes.
{% endif %}
The mean share of calls lost in a refit is {% for method in compared %}{{ lost[method]|percent }} for {{ "us" if method == "candorseq" else method }}{% if loop.last %}.{% elif loop.revindex == 2 %} and {% else %}, {% endif %}{% endfor %}
The comparison is tilted in our favour: the peers estimate their priors anew in each refit, while ours keep what they learned from the missing {{ unit }}.

:::{figure} sensitivity-changed
**Calls changed by leaving out one {{ leaves }}**, as a share of each method's calls with all samples, among {{ subset }} genes.
Solid bars below the line are calls lost, and pale bars above it calls gained.
{% if compared|length < 3 %}A method with no calls on these genes has no bars.{% endif %}
:::
{% endif %}

{% if called %}
## Lost power is not dependence

A smaller experiment calls fewer genes, even if all {{ unit }}s respond alike.
So the number of refits in which a call changes (`calls_changed`) mostly measures how close it was to the threshold.
The flag `block_sensitive` asks for more: that in some refit the probability of the called direction falls below {{ least_probability|percent }}, or the estimate below {{ least_effect|percent }} of its size.
A refit that fails to converge also sets it.
The separation is not perfect: a call that was barely made can fail through lost power alone.
Here {{ lapsing|count("call") }} lapse{{ "s" if lapsing == 1 else "" }} in some refit, and {{ block_sensitive|words if block_sensitive else "none" }} {{ "is" if block_sensitive < 2 else "are" }} flagged ({numref}`fig-sensitivity-power`).
{% if airway %}
Most flagged calls keep most of their size: only {{ halved }} lose half their estimate, and no refit reverses a call.
Among the {{ agreed }} genes on which the three methods agree, only {{ agreed_flags.block_sensitive|words }} are flagged.
So the calls that a missing donor costs are mostly lost power, and hardly any agreed call rests on one donor.
{% endif %}

:::{figure} sensitivity-power
**Lost power and dependence.** One point per Bayesian call: the share of its estimate that is left in the least favourable refit, against the strength of its evidence.
Grey calls lapse in some refit but keep their direction and size.
Orange ones fall below the dotted line, or their direction comes into doubt.
:::
{% endif %}

{% if airway %}
## How much the cut-offs matter

The two flags have different cut-offs, so their counts do not say whether priors or donors matter more.
{numref}`tab-sensitivity-cutoffs` holds both to the same standard.
The counts fall steeply as more doubt is allowed, and at {{ (1 - least_probability)|percent }} a missing donor undoes more calls than another prior does.
The size of the robust set is thus a convention as much as a finding: it would be about {{ robust_at.strict }} if both flags allowed {{ cutoffs[0]|percent }} doubt, and {{ robust_at.lenient }} if both allowed {{ cutoffs[-1]|percent }}.

:::{table} sensitivity-cutoffs
**Calls whose direction comes into doubt**, under some other prior or without some donor, for three limits on the probability of the other direction.
Agreed calls are those of all three methods.
:::
{% endif %}

{% if held_out and held_out.both.trials %}
(sec-sensitivity-held-out)=
## Does the missing donor agree?

Each refit predicts the direction of a response in a donor that it has not seen.
A *trial* is one call in one refit{% if subset < genes %}, among the {{ subset }} genes on which the peers were refitted{% endif %}; trials share genes and donors, so they are not independent.
Where we and DESeq2 both call a gene, the missing donor responds in that direction {{ held_out.both.agree|percent }} of the time ({{ held_out.both.trials|count("trial") }}).
{% if held_out.ours.trials %}
Where we call it and DESeq2 does not, the figure is {{ held_out.ours.agree|percent }} ({{ held_out.ours.trials|count("trial") }}).
{% endif %}
Chance would give a half{% if held_out.neither.trials %}, and the direction of our estimate gives {{ held_out.neither.agree|percent }} among the genes that neither method calls{% endif %}.
One donor's ratio is noisy, so even correct calls fall short of 100%, and small effects fall further short.
{% if airway %}
The calls that DESeq2 does not share thus predict direction better than uncalled genes, and less well than shared calls; these figures do not say what share of them is wrong.
{% endif %}
The test cannot expose an artefact that all donors share, and our priors, size factors and weights for the shift have seen the missing donor.
{% endif %}
{% endif %}

## A {{ unit }} out of line

{% if influence_ran %}
The column `influential_block` names a {{ unit }} for {{ named|count("gene") }}, called or not ({numref}`sec-artefacts`).
{% if airway %}
{{ most_named.name }}, named in {{ (most_named.genes / named)|percent }} of them, is also the donor whose removal gains each method the most calls ({numref}`fig-sensitivity-changed`).
It thus seems to hide responses more than to create them; the counts cannot say whether its cells or its libraries are the cause.
{% endif %}
{% if not airway and named > 10 and named > 3 * false_alarms * genes %}
That is far more than the model allows, which points to {{ unit }}s that are noisier than the rest ({numref}`sec-data`).
{% endif %}
{% if named_robust %}
The flag does not bar a gene from the robust set, and {{ named_robust|count("robust gene") }} carr{{ "ies" if named_robust == 1 else "y" }} it: their direction holds in every refit, but look at the counts before quoting a size.
{% endif %}
{% else %}
**Not run.** The design has too few replicates to tell which {{ unit }} is out of line, so `influential_block` is empty.
{% endif %}
"""

# %%
import pandas as pd

import helpers
from candorseq import auditing, influence, tiers
from candorseq.checks import agreement, cases, stability
from candorseq.plots import stability as plots

run = helpers.run()
genes, audit, posterior = run.retained, run.audit, run.posterior
unit = "donor" if run.dataset.design.question.block else "sample"
grouped = any(len(members) > 1 for members in audit.folds.values())
members = agreement.patterns(genes)
ours, called = posterior["direction"], genes["call"] != "none"
size = genes["log2FoldChange"].abs()
agreed_flags = members[members["all_agree"]].sum()
helpers.values(
    genes=len(genes),
    unit=unit,
    units=len(set(run.dataset.design.units)),
    leaves=f"fold of {unit}s" if grouped else unit,
    comparison=run.dataset.design.comparison.description,
    called=called.sum(),
    agreed=members["all_agree"].sum(),
    **members[["robust", "prior_sensitive", "block_sensitive"]].sum(),
    agreed_flags=agreed_flags,
    complete=audit.every_fold_ran,
    folds=len(audit.folds),
    fits=len(audit.left_out),
    grouped=grouped,
    skipped=[name for name in audit.folds if name not in audit.left_out],
    learned=run.settings.priors.prior_scale is None,
    threshold=run.settings.rule.lfc_threshold,
    factor=auditing.SCALE_FACTOR,
    fixed_scale=auditing.FIXED_SCALE,
    least_fold=2 ** tiers.least_robust_change(run.dataset.design),
    too_small=(cases.doubts(genes) == "small").sum(),
    most_doubt=tiers.MOST_DOUBT,
    least_probability=tiers.LEAST_DIRECTION_PROBABILITY,
    least_effect=tiers.LEAST_RETAINED_EFFECT,
)

# %%
titles = {
    "narrower": f"Scale ÷ {auditing.SCALE_FACTOR:g}",
    "wider": f"Scale × {auditing.SCALE_FACTOR:g}",
    "fixed": f"Scale fixed at {auditing.FIXED_SCALE:g}",
}
priors = stability.call_changes(ours, {k: t["direction"] for k, t in audit.other_priors.items()})
priors["undone"] = {
    name: tiers.depends_on_prior(posterior, refit)[called].sum()
    for name, refit in audit.other_priors.items()
}
shown = priors.drop(columns=["lost_share", "gained_share"]).rename(titles).rename_axis("Prior")
helpers.table("sensitivity-priors", shown.rename(columns=str.capitalize))
refits = {titles[name]: refit for name, refit in audit.other_priors.items()}
helpers.figure("sensitivity-priors", plots.across_priors(posterior, refits))

flagged = members["prior_sensitive"][called]
by_level = flagged.groupby(agreement.expression_levels(genes["baseMean"])).mean()
by_size = {"large": flagged[size >= 1].mean(), "small": flagged[2**size < 1.25].mean()}
helpers.values(
    priors=priors.to_dict("index"),
    by_level=by_level.to_numpy(),
    by_size=by_size,
    uncalled_flagged=(genes["prior_sensitive"][~called] == "true").sum(),
)

# %%
held_out = pd.DataFrame()
if audit.left_out:
    without = stability.call_changes(ours, {k: t["direction"] for k, t in audit.left_out.items()})
    lapsing = (genes["calls_changed"][called] > 0).sum()
    retained = stability.least_retained(posterior, audit.left_out)
    halved = (retained[called] < tiers.LEAST_RETAINED_EFFECT).sum()
    fits = stability.leave_out(run, helpers.workers())
    changes = fits.changes()
    lost = changes["lost_share"].groupby("method", sort=False).mean().dropna()
    responses = stability.own_responses(run.dataset)
    held_out = stability.held_out_agreement(fits, audit, responses)
    helpers.values(
        ours={"lost": without["lost_share"].to_numpy(), "calls": without["calls"].to_numpy()},
        lapsing=lapsing,
        halved=halved,
        survivors=1 - lapsing / max(called.sum(), 1),
        subset=len(fits.baseline),
        compared=lost.index,
        lost=lost,
    )
    if len(lost):
        helpers.figure(
            "sensitivity-changed", plots.calls_changed(changes, "fold" if grouped else unit)
        )
    if called.any():
        helpers.figure("sensitivity-power", plots.power_or_dependence(genes[called], retained))
    if grouped:
        left_out = {name: helpers.listing(audit.folds[name], 15) for name in audit.left_out}
        folds = pd.DataFrame({"Left out": left_out, "Calls": without["calls"]})
        helpers.table("sensitivity-folds", folds.rename_axis("Fold"))

named = genes["influential_block"].value_counts()
helpers.values(
    held_out=held_out.to_dict("index"),
    influence_ran=audit.influence["pvalue"].notna().any(),
    false_alarms=influence.FALSE_ALARM_RATE,
    named=named.sum(),
    most_named={"name": named.index[0], "genes": named.iloc[0]} if len(named) else None,
    named_robust=(members["robust"] & members["influential_block"]).sum(),
)

# %% tags=["airway"]
from candorseq.checks.alternatives import refit_genes, with_noisier_genes

subset = refit_genes(run.dataset)
noisier = with_noisier_genes(run.priors, auditing.SCALE_FACTOR)
refit = run.refit(subset, noisier, helpers.workers())
undone = members.loc[subset.rows][tiers.depends_on_prior(posterior.loc[subset.rows], refit)].sum()
undone = (undone / members.loc[subset.rows].sum())[["robust", "intermediate", "bayes_only"]]
helpers.values(noisier={"genes": len(subset.rows), "undone": undone})
helpers.claim(
    undone["robust"] < 0.01 and undone["bayes_only"] > 0.25,
    "Many calls that we alone make need small dispersions, and the robust genes do not.",
)

# %% tags=["airway"]
cutoffs, agreed = (0.01, tiers.MOST_DOUBT, 0.05), members["all_agree"]
doubt = {
    "prior": stability.worst_doubt(posterior, audit.other_priors),
    "donor": stability.worst_doubt(posterior, audit.left_out),
}
in_doubt = pd.DataFrame(
    {
        f"{name} calls, by a {cause}": [(doubt[cause][among] > limit).sum() for limit in cutoffs]
        for name, among in {"All": called, "Agreed": agreed}.items()
        for cause in doubt
    },
    pd.Index(map(helpers.percent, cutoffs), name="Doubt above"),
)
helpers.table("sensitivity-cutoffs", in_doubt)
large = size >= tiers.least_robust_change(run.dataset.design)
either, lfsr = pd.DataFrame(doubt).max(axis=1)[agreed & large], genes["lfsr"][called]
by_evidence = {"sure": flagged[lfsr <= 0.001].mean(), "barely": flagged[lfsr > 0.005].mean()}
barely_large = flagged[(lfsr > 0.005) & (2 ** size[called] > 1.5)].mean()
helpers.values(
    cutoffs=cutoffs,
    robust_at={"strict": (either <= cutoffs[0]).sum(), "lenient": (either <= cutoffs[-1]).sum()},
    by_evidence=by_evidence,
    barely_large=barely_large,
    robust_lost=(audit.other_priors["narrower"]["direction"][members["robust"]] == 0).sum(),
)

# %% tags=["airway"]
claim = helpers.claim
claim(in_doubt.iloc[-1, 1] > in_doubt.iloc[-1, 0], "At the donors' cut-off, donors undo more.")
claim((in_doubt.iloc[-1] < in_doubt.iloc[0] / 4).all(), "The counts fall steeply.")
claim(
    by_evidence["sure"] < 0.05 and min(by_evidence["barely"], barely_large) > 0.85,
    "The flag marks calls that were barely made, whatever their size.",
)
claim(priors["undone"]["narrower"] > 0.95 * flagged.sum(), "The narrower prior does the damage.")
flags = ["prior_sensitive", "block_sensitive"]
claim((agreed_flags[flags] < members[flags].sum() / 2).all(), "Flags gather in disputed calls.")
claim(priors["reversed"].sum() == 0, "No prior reverses a call.")
claim(by_size["large"] < 0.1 and by_size["small"] > 0.5, "Flagged calls tend to be small.")
claim(by_level.max() - by_level.min() < 0.35, "Expression matters much less.")
claim(halved < 0.25 * lapsing, "Most lapses are lost power.")
claim(halved < 0.5 * members["block_sensitive"].sum(), "Most flagged calls keep their size.")
claim(agreed_flags["block_sensitive"] < 0.02 * agreed_flags["all_agree"], "Few agreed are flagged.")
claim(without["reversed"].sum() == 0, "No leave-out fit reverses a call.")
agree = held_out["agree"]
claim(
    max(0.75, agree["neither"] + 0.1) < agree["ours"] < agree["both"],
    "Extra calls predict better than uncalled genes, and worse than shared calls.",
)
claim(named.iloc[0] > 0.5 * named.sum(), "One donor is named far more often than the others.")
gains = changes["gained"].unstack("method").idxmax()
claim((gains == named.index[0]).all(), "Without that donor, every method gains most calls.")
