# %% [markdown]
"""
# Conclusion

{% set s = pages.sensitivity %}
{% set c = pages.comparison %}
{% set strongest = pages.robust.strongest %}
{% if airway %}
Dexamethasone changes the expression of thousands of genes in airway smooth muscle, and the evidence for them is of three grades.

The {{ s.robust }} robust genes can be trusted as far as four donors allow.
Three methods call them, their direction stays sure under every prior that we tried, and none depends on one donor.
They include the six known targets, and the strongest are {{ strongest.up|map("italic")|listing }} (up) and {{ strongest.down|map("italic")|listing }} (down).

Another {{ s.agreed - s.robust }} genes are called by all three methods, but change too little to be told from shared noise ({{ s.too_small }}), or are flagged, nearly always because the evidence is too slight to withstand a sceptical prior.
They should be reported with their intervals and their flags.

The remaining {{ s.called - s.agreed }} Bayesian calls are mostly small changes whose status depends on how dispersions are estimated and on which question is asked.
Together they carry information about direction; singly they are not findings.

In these data a call is flagged mainly because it was barely made, so that any loss of evidence tips it, whether to a sceptical prior or with a missing donor.
Where the grades divide therefore depends on our cut-offs ({numref}`tab-sensitivity-cutoffs`).
The sampler or one odd donor is seldom the cause: {% if c.tiers.unconverged %}only {{ c.tiers.unconverged|count("gene") }} failed to converge{% else %}every gene converged{% endif %}, and only {{ s.agreed_flags.block_sensitive|words }} of the calls that all methods make lean on one donor.
Another experiment may fail in another way, and a list of adjusted p-values would not show how.
Once refitting every gene is cheap, these checks can be routine.
{% else %}
{% if not c.anyone %}
This experiment gives no evidence of a change in any single gene for {{ s.comparison }}, by any of three methods.
Effects too small for it to detect remain possible.
{% elif not s.called %}
The Bayesian model calls no gene for {{ s.comparison }}.
DESeq2 or edgeR calls {{ (c.tiers.frequentist_only + c.tiers.weak)|count("gene") }}; such a call is a lead and no more.
{% else %}
For {{ s.comparison }}, the Bayesian model calls {{ s.called|words }} of {{ s.genes }} genes, and both DESeq2 and edgeR confirm {{ s.agreed|words if s.agreed else "none" }}.
{% if s.robust %}
Of these, {{ s.robust }} also survive{{ "s" if s.robust == 1 else "" }} other priors and the loss of any one {{ s.unit }}, and can be reported with most confidence.
{% if strongest.up %}
The strongest rise is in {{ strongest.up|map("italic")|listing }}.
{% endif %}
{% if strongest.down %}
The strongest fall is in {{ strongest.down|map("italic")|listing }}.
{% endif %}
{% elif s.complete %}
No call passes every check, so all are provisional.
{% else %}
The design is too small to test whether a call depends on one {{ s.unit }}, so every call is provisional.
{% endif %}
{% endif %}
These conclusions assume that the groups differ in nothing but the condition and the terms of the design ({numref}`sec-limitations`).
{% endif %}
"""

# %% tags=["airway"]
import helpers
from candorseq.checks.agreement import patterns

found = patterns(helpers.run().retained)
flagged = found[found["all_agree"] & (found["prior_sensitive"] | found["block_sensitive"])]
helpers.claim(found["robust"].sum() >= 2000, "Thousands of genes change.")
helpers.claim(flagged["prior_sensitive"].mean() > 0.85, "Agreed calls are flagged for the prior.")
helpers.claim(found["unconverged"].mean() < 0.005, "The sampler is seldom the cause.")
helpers.claim(
    found["block_sensitive"][found["all_agree"]].mean() < 0.02,
    "A single donor is seldom the cause.",
)
