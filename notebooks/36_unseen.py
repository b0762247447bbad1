# %% [markdown] tags=["airway"]
r"""
# A third experiment

{% if not targets %}
**Not run.** `CANDORSEQ_DATA` names a folder without {{ file|code }}, which this chapter needs.
Add that file, or unset the variable to have it downloaded.
{% else %}
On a third experiment the method has no lead over DESeq2, and meets {{ targets|selectattr("met")|list|length|words }} of {{ targets|length|words }} targets ({numref}`tab-unseen`).
Its calls are about as many as DESeq2's and about as often wrong, and the robust set does not halve the wrong signs.
Its error is slightly the smallest under a moderate response, and the largest under a very strong one, where there is little to gain by shrinking.
Its intervals hold their level, and it seldom calls anything in a null split.

The data are liver slices of rats ({{ credit }}), of which the source holds only {{ genes }} genes, as estimated counts that we rounded.
*Liver* compares {{ groups.BDL|words }} samples after bile duct ligation with {{ groups.Sham|words }} after sham surgery.
*Sorafenib* compares the ligated samples with {{ groups.BDL_Sora|words }} that also had that drug.
Neither is a blind test: other splits of these samples helped to set the limits of the shift ({numref}`tab-validation-tuned`).
Both are unpaired. With so few samples the held-out splits have only {{ sizes|listing(conjunction="or") }} per group, and overlap a good deal.

:::{table} unseen
**The targets on rat liver**, with 95% intervals over splits.

| Data | Target | Measured | Verdict |
|---|---|---|---|
{% for target in targets %}
| {{ target.data if loop.changed(target.data) else "" }} | {{ target.goal }} | {{ target.measured }} | {% if target.met %}Met{% else %}**Missed**{% endif %} |
{% endfor %}
:::
{% endif %}
"""

# %%
import helpers
from candorseq import downloads
from candorseq.validation import replicates, scores, targets
from candorseq.validation.methods import DESEQ2, OURS, ROBUST
from candorseq.validation.studies import Studies
from candorseq.validation.trials import Plan

if "rat_liver" not in downloads.obtainable():
    helpers.values(targets=[], file=downloads.SOURCES["rat_liver"].name)
else:
    plan, experiments = (
        Plan(sizes=(2, 3, 4), held_out_splits=8),
        (replicates.sorafenib, replicates.liver),
    )
    both, one = (
        Studies(helpers.run().cache, helpers.workers(), plan, chosen)
        for chosen in (experiments, experiments[1:])
    )
    held_out = both.held_out()
    found = {
        (source.name, judge): judge(held_out, source.name)
        for source in both.sources
        for judge in (targets.error, targets.wrong_signs, targets.robust_set)
    }
    planted = {
        targets.null_calls: one.null(),
        targets.coverage: one.thinned(),
        targets.few_changed: one.few_changed(),
    }
    found |= {("liver", judge): judge(results, "liver") for judge, results in planted.items()}
    experiment = one.sources[0].experiment
    helpers.values(
        targets=list(found.values()),
        groups=experiment.sheet["group"].value_counts(),
        genes=len(experiment.counts),
        credit=downloads.CREDITS["rat_liver"],
        sizes=plan.sizes,
    )

    def against_deseq2(measure, method):
        return scores.relative(held_out, measure, ["data"], method, DESEQ2)["value"]

    claim, errors = helpers.claim, scores.score(held_out, "error", ["data", "method"])["value"]
    claim(
        all(against_deseq2(m, OURS).between(0.85, 1.15).all() for m in ("called", "wrong")),
        "Our calls are about as many as DESeq2's, and about as often wrong.",
    )
    claim(
        (against_deseq2("wrong", ROBUST) > 0.5).all(), "The robust set does not halve the errors."
    )
    claim(
        found["sorafenib", targets.error].met and errors["liver"][OURS] == errors["liver"].max(),
        "Our error is the smallest under the moderate response, and the largest under the strong.",
    )
    claim(
        found["liver", targets.coverage].met and found["liver", targets.null_calls].met,
        "The intervals hold their level, and null splits seldom give a call.",
    )
