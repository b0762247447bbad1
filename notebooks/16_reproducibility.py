# %% [markdown]
"""
# Reproducibility

{% if airway %}
In a copy of the source, with micromamba, mamba or conda at hand, the command `make book` sets up the environment, repeats the analysis and writes this paper.
The counts ship with the source, so nothing but the environment needs the network, and `requirements.lock` fixes the versions of the Python libraries.
The data are GEO series GSE52778 {cite:p}`himes2014`, as counted by Michael Love for Bioconductor's `airway` package (LGPL); gene symbols come from Bioconductor's `org.Hs.eg.db`.
Results in the text are filled in from the computation, and checks beside the findings stop the build if one no longer holds.
The code is under the GNU General Public License, version 3 or later.
{% if seed != default_seed %}
This build used `candorseq book --seed {{ seed }} --out DIR`.
{% endif %}
{% else %}
This command repeats the analysis and the report:

> {{ command|code }}

Put the count table and the sample sheet in place of `COUNTS` and `SAMPLES`, and a folder in place of `DIR`.
{% if controls %}
`CONTROL_GENES` is a file of the {{ controls|count("control gene") }}, which `run.json` lists.
{% endif %}
If a table of symbols or of transcripts was given, add it with `--symbols` or `--tx2gene`.
{% endif %}

The sampler ran {{ chains|words }} chains of {{ draws }} kept draws for each gene, from seed {{ seed|string }}.
With the same versions ({numref}`tab-versions`) and seed the results are the same on any number of cores; another processor may change the last digits, and with them a call at the threshold.
Another seed changes estimates by their Monte Carlo error, and so exchanges genes at the end of each list.
{% if airway %}
On {{ reseeded_genes }} genes spread over expression, the next seed loses {{ reseeded.calls.lost_share|percent(1) }} of the calls and gains {{ reseeded.calls.gained_share|percent(1) }}; for the robust set the figures are {{ reseeded.robust.lost_share|percent(1) }} and {{ reseeded.robust.gained_share|percent(1) }}.
{% endif %}
More draws would lessen that.
{% if inputs %}
{numref}`tab-checksums` identifies the input.
{% else %}
The input was passed from Python and not read from files, so it has no checksums.
{% endif %}

Beside this {{ "paper" if airway else "report" }} are `results.tsv`, with a row for every input gene; `run.json`, with all settings, learned priors, versions and checksums; the normalised counts and the design matrix; and the executed notebooks.
Draws are not stored: `candorseq.load(folder).draws(gene)` makes a gene's draws again.

:::{table} versions
**Software** that computed the results.
:::

{% if inputs %}
:::{table} checksums
**Input files** and their SHA-256 checksums, each written in two halves.
{% if inputs > most_files %}The first {{ most_files }} of {{ inputs }} are shown; `run.json` has all.{% endif %}
:::
{% endif %}
"""

# %%
import importlib.metadata

import pandas as pd

import helpers
from candorseq.checks.provenance import cmdstan_version, command
from candorseq.settings import Sampling

run = helpers.run()
sampling, inputs, most_files = run.settings.sampling, run.record["inputs"], 12
helpers.values(
    command=command(run.settings),
    chains=sampling.chains,
    draws=sampling.draws,
    seed=sampling.seed,
    default_seed=Sampling.seed,
    controls=len(run.settings.preprocessing.control_genes),
    inputs=len(inputs),
    most_files=most_files,
)

versions = dict(run.record["versions"])
versions |= {name: importlib.metadata.version(name) for name in ("pylimma", "arviz", "cmdstanpy")}
versions["cmdstan"] = cmdstan_version() or "not installed"
half = -(-len(versions) // 2)
listed = pd.DataFrame({"Program": list(versions), "Version": list(versions.values())})
halves = [listed[:half], listed[half:].reset_index(drop=True)]
helpers.table("versions", pd.concat(halves, axis=1).fillna(""))

if inputs:
    sums = {name: f"`{digest[:32]}` `{digest[32:]}`" for name, digest in sorted(inputs.items())}
    checksums = pd.DataFrame({"SHA-256": sums}).rename_axis("File").head(most_files)
    helpers.table("checksums", checksums, markdown=["SHA-256"])

# %% tags=["airway"]
from candorseq.checks.alternatives import reseeded
from candorseq.checks.stability import spread_over_expression

subset = spread_over_expression(run.dataset, 2000)
changes = reseeded(run, subset, (sampling.seed + 1) % 2**32, helpers.workers())
helpers.values(reseeded=changes, reseeded_genes=len(subset.rows))
helpers.claim(
    all(found["lost_share"] < 0.1 and not found["reversed"] for found in changes.values()),
    "Another seed exchanges genes only at the end of each list.",
)
