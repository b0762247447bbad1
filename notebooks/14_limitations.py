# %% [markdown]
"""
# Limitations

**Shared variation that lines up with the groups defeats every method.**
Growth, handling and library preparation move many genes together.
The peers take no account of that, and we can remove only what shows in the residuals ({numref}`sec-model-shared`).
If such a factor happens to follow the groups, its genes can be called by all three methods, and survive every refit.
Our model has a further weakness here.
It learns the size of typical effects from all genes, so it reads what is left of the shared variation as signal, widens its prior and calls more.
Agreement between the methods is no protection, since they see the same counts.
Randomising the handling of samples protects against it, and an independent experiment can expose it.
{% if airway %}

We looked for one form of this.
We swapped the labels within two of the four donors, in each of the {{ mock.candorseq|length|words }} possible ways, adjusted for the real treatment, and ran all three methods from the start on {{ mock_genes }} genes spread over the range of expression.
What is then tested is the difference between the responses of two arbitrary pairs of donors.
Over all of them our rule made {{ mock.candorseq|sum|count("call") }}, DESeq2 {{ mock.DESeq2|sum|words if mock.DESeq2|sum else "none" }} and edgeR {{ mock.edgeR|sum|words if mock.edgeR|sum else "none" }}, so the donors' differences in response do not pass for signal.
This is a small test, and it cannot see anything that went with the real treatment in every donor.
{% endif %}

**The shift can take out real response.**
A weak but broad response, or one that differs between replicates, can pass for shared noise.
With planted effects the shift costs some true calls, and it leaves many false ones in the unluckiest experiments.

**A change that all genes share cannot be seen.**
{% if factors_chosen %}
The size factors came from {{ "control genes" if controls else "the sample sheet" }}, and every fold change is only as good as they are.
They can reveal such a change, but our prior is centred on zero and would pull weakly measured genes away from it.
{% else %}
Size factors assume that the typical gene does not change.
If most genes rose together, they would appear unchanged and the rest would appear to fall{% if airway %} ({numref}`sec-shrinkage-limits`){% endif %}.
Counts alone cannot rule this out; every fold change here is relative to the typical gene.
{% endif %}

**The priors are learned once and then held fixed.**
The intervals ignore the uncertainty in the priors and in the size factors.
Many genes pin the priors down well for these samples, but other samples would give other priors{% if airway %} ({numref}`sec-moderation`){% endif %}.
The leave-out fits keep priors and shifts that were learned with the missing {{ unit }}, and so understate what its loss would change.
{% if genes < few_genes %}
With only {{ genes }} genes, the priors also stay close to their starting values.
{% endif %}

**Error rates hold under the model, and on average.**
An s-value is the expected share of wrong signs if the likelihood and the priors are right.
Real data depart from both, so expect more wrong signs than it promises.
The guards of the call rule allow for that only in part.
An s-value also does not carry over to a subset of the calls, such as one pathway.

**A few responding genes among noisy samples can be missed.**
The learned prior is then narrow, and the model may put a real change down to dispersion.
In the supplement's unpaired human samples it misses many such genes that DESeq2 finds, so the tiers `frequentist_only` and `weak` are worth reading.

**The model fits sparse genes less well.**
{% if airway %}It predicts{% else %}It can predict{% endif %} more zeros than they have ({numref}`sec-artefacts`), and their calls depend most on the choice of likelihood ({numref}`sec-likelihood`).
The default filter removes most such genes.

**The flags and verdicts are conventions.**
The three other priors vary only the scale of the effects, and the cut-offs that define dependence on a {{ unit }} are our choice.
Leaving out one {{ unit }} at a time does not find two that err together.
The verdicts on samples can raise false alarms, above all with three samples a group and few changed genes, when a hidden factor can look like a swap.
Convergence diagnostics can show that a sampler failed, and never that it succeeded.

**The samples limit the scope.**
{% if unit == "donor" %}
The model gives each donor its own baseline but one common response; differences in response count as dispersion.
{% endif %}
{% if airway %}
Four cultured cell lines, one dose and one time say little about patients, and cannot separate direct targets of the glucocorticoid receptor from later consequences.
{% else %}
The results describe these {{ units }} {{ unit }}s, and extend to others only as far as these are typical and independent.
{% endif %}
We start from counts per gene, so errors of alignment and annotation, and changes between isoforms, are out of sight.

(sec-limitations-evidence)=
## What is known about accuracy

The truth is not known here, and simulation tests the method only under its own assumptions.
A real test takes experiments with enough replicates to split, so that a small analysis can be checked against the rest.
{% if supplement %}
The supplement does this ({numref}`sec-validation`).
{% else %}
The supplement to the {% if not airway %}candorseq {% endif %}paper does this, and has the figures; it needs downloaded data, and `make supplement` builds it from the source.
{% endif %}
It uses yeast cultures with and without a gene {cite:p}`gierlinski2015,schurch2016`, and human dendritic cells with and without a virus.
In both, our estimates are about as close to the held-out samples as shrunken DESeq2's or a little closer.
Our intervals hold their level over all genes, but where few genes respond they can fall well short among the calls.
Our calls have no more wrong signs than DESeq2's, and we make a false call in fewer null experiments.
But we find fewer of a handful of responders in noisy samples.
And the robust genes are about as safe as an equally short list of DESeq2's most significant ones: the audit tells a reader where to stop, and does not find a better order.

The form of the prior, the allowance for shared noise and all cut-offs were chosen on other splits of those same samples, so the test may flatter them.
On a third experiment, in rat liver, which also helped to set the limits of the shift, our calls are no better than DESeq2's, and under a very strong response our estimates are a little worse.
"""

# %%
import helpers
from candorseq.notices import FEW_GENES

run = helpers.run()
design = run.dataset.design
helpers.values(
    unit="donor" if design.question.block else "sample",
    units=len(set(design.units)),
    genes=len(run.dataset.rows),
    few_genes=FEW_GENES,
    factors_chosen=run.dataset.factors_chosen,
    controls=bool(run.settings.preprocessing.control_genes),
)

# %% tags=["airway"]
from candorseq.checks.mock import mock_calls

mock_genes = 2000
mock = mock_calls(run, mock_genes, helpers.workers())
helpers.values(mock=mock.to_dict("list"), mock_genes=mock_genes)
helpers.claim(
    mock.max(axis=None) < 0.005 * mock_genes, "The mock comparisons make next to no calls."
)
