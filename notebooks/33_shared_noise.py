# %% [markdown] tags=["airway"]
r"""
# Shared noise where most genes are quiet

Where a treatment leaves most genes alone, the shift of {numref}`sec-model-shared` takes out all the noise that the residuals predict, up to a bound.
That cuts our false calls in the null splits from {{ null.yeast.unshifted }} to {{ null.yeast.ours }} on yeast, and only from {{ null.pDC.unshifted }} to {{ null.pDC.ours }} on pDC; DESeq2 makes {{ null.yeast.deseq2 }} and {{ null.pDC.deseq2 }}.
These sums rest on very few splits: on yeast, one holds {{ worst }} of ours. In pDC edgeR and voom make fewer false calls still ({numref}`tab-null`).
The shift makes the bad splits less bad, and hardly changes how many splits have a call: {{ splits.ours|words }} with the shift and {{ splits.unshifted|words }} without.

The risk is that a real response is taken for noise.
Replicates seldom respond equally, as when a knock-down works better in one culture than in the next, and the responding genes then look like a hidden factor that follows the treatment.
Ordinary thinning cannot show this, since it plants the same effect in every sample.
So we planted the sparse effects of {numref}`sec-known_truth` twice in each of {{ planted }} splits: *evenly*, and *unevenly*, with the three treated samples responding by {{ strengths|map("percent")|listing }} of the effect.

In both cases the shift removes false calls, and costs at most {{ cost|percent }} of the true ones ({numref}`tab-minority`).
It lowers the error by {{ gain.min|percent }} to {{ gain.max|percent }} on yeast, and hardly changes it on pDC.
The uneven response in pDC is a poor bargain: it loses {{ bargain.true|count("true call") }} to avoid {{ bargain.false|count("false one") }}.

With or without the shift, we call fewer genes than DESeq2, true and false.
We find {{ found.yeast.min|percent }} to {{ found.yeast.max|percent }} as many of the changed genes on yeast, and only {{ found.pDC.min|percent }} to {{ found.pDC.max|percent }} on pDC.
Our error is the smaller one, except for the uneven response in pDC.
The intervals of our calls cover as little as {{ least|percent }} on yeast, where the false calls that remain can never cover zero.

:::{table} minority
**A tenth of the genes respond**, with 95% intervals over {{ planted }} splits. The error is in log₂ units, over all genes.
*No shift* is our method without the shift. Shrunken DESeq2 has DESeq2's calls.
:::
"""

# %%
import helpers
from candorseq.validation import scores, thinning
from candorseq.validation.methods import DESEQ2, EDGER, NO_SHIFT, OURS, SHRUNKEN, VOOM
from candorseq.validation.studies import Studies
from candorseq.validation.tables import decimal, per_cent, score_table

studies, claim = Studies(helpers.run().cache, helpers.workers()), helpers.claim
names = {OURS: "ours", NO_SHIFT: "unshifted", DESEQ2: "deseq2"}
by_split = scores.calls_per_split(studies.null_unshifted())
null = by_split.groupby(["data", "method"]).sum().unstack()
splits = (by_split > 0).groupby("method").sum()
helpers.values(null=null.rename(columns=names).to_dict("index"), splits=splits.rename(names))
helpers.values(worst=(worst := by_split["yeast", OURS].max()))
claim(worst > null[OURS]["yeast"] / 2, "One yeast split holds most of our false calls.")
pdc = null.loc["pDC"]
claim(pdc[[EDGER, VOOM]].max() < pdc[OURS], "In pDC edgeR and voom make fewer false calls.")
left = null[OURS] / null[NO_SHIFT]
claim(left["yeast"] < 0.5 < left["pDC"] < 1, "The shift cuts false calls, above all on yeast.")
claim(abs(splits[OURS] - splits[NO_SHIFT]) <= 2, "It hardly changes how many splits have a call.")

# %%
results, by = studies.minority(), ["data", "setting", "method"]
columns = {
    "Absolute error": ("error", decimal(3)),
    "True calls": ("power", None),
    "False calls": ("no_effect", None),
    "Coverage in calls (%)": ("call_coverage", per_cent(0)),
}
helpers.table("minority", score_table(results, by, columns, {"setting": "Response"}))

error, covered = (
    scores.score(results, m, by)["value"].unstack() for m in ("error", "call_coverage")
)
true, false = (scores.score(results, m, by)["part"].unstack() for m in ("power", "no_effect"))
gain, cost = 1 - error[OURS] / error[NO_SHIFT], 1 - true[OURS] / true[NO_SHIFT]
bargain = {
    kind: int((calls[NO_SHIFT] - calls[OURS])["pDC", "uneven"])
    for kind, calls in {"true": true, "false": false}.items()
}
claim(bargain["true"] > 2 * bargain["false"], "The uneven response in pDC is a poor bargain.")
helpers.values(
    planted=studies.plan.minority_splits,
    strengths=[1 - thinning.UNEVENNESS, 1, 1 + thinning.UNEVENNESS],
    cost=cost.max(),
    bargain=bargain,
    found=(true[OURS] / true[SHRUNKEN]).groupby("data").agg(["min", "max"]).to_dict("index"),
    gain=gain["yeast"].agg(["min", "max"]),
    least=covered[OURS]["yeast"].min(),
)
claim(
    (false[OURS] < false[NO_SHIFT]).all() and 0 < cost.max() < 0.2,
    "The shift removes false calls, at the cost of a few true ones.",
)
claim(
    (gain["yeast"] > 0.1).all() and (gain["pDC"].abs() < 0.05).all(),
    "It lowers the error on yeast, and hardly changes it on pDC.",
)
claim(
    all((calls[SHRUNKEN] > calls[[OURS, NO_SHIFT]].max(axis=1)).all() for calls in (true, false)),
    "DESeq2 makes more calls of both kinds.",
)
claim(
    list(error.index[error[SHRUNKEN] < error[OURS]]) == [("pDC", "uneven")],
    "Shrunken DESeq2 has the smaller error only for the uneven response in pDC.",
)
claim(covered[OURS]["yeast"].min() < 0.9, "The intervals of our calls fall short on yeast.")
