"""A finished analysis."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from candorseq.arrays import Floats
from candorseq.auditing import Audit
from candorseq.cache import Cache
from candorseq.dataset import Dataset
from candorseq.errors import InputError, listing
from candorseq.experiment import Experiment
from candorseq.parallel import Workers
from candorseq.posterior import LN2, cached_posterior, draw_genes
from candorseq.priors import Priors
from candorseq.settings import Settings
from candorseq.shared_noise import adjusted
from candorseq.summary import summarise
from candorseq.transform import variance_stabilise

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """`results` is results.tsv and `record` is run.json. `audit` is None after a plain fit.

    `dataset` and `posterior` cover the retained genes only; their rows are those of `results`.
    """

    experiment: Experiment
    settings: Settings
    dataset: Dataset
    priors: Priors
    posterior: pd.DataFrame
    audit: Audit | None
    results: pd.DataFrame
    record: dict[str, Any]
    cache: Cache = field(default=Cache(None))

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(self.record["notices"])

    @cached_property
    def retained(self) -> pd.DataFrame:
        """The rows of `results` that passed the filter, with a `name`: symbol, or else id."""
        table = self.results.loc[self.dataset.rows]
        return table.assign(name=table["symbol"].fillna(table["gene_id"]))

    @cached_property
    def stabilised(self) -> Floats:
        """Variance-stabilised counts of the retained genes."""
        return variance_stabilise(self.dataset, self.priors)

    def summary(self) -> str:
        """A few lines for the terminal. They don't repeat `notices`."""
        return summarise(self.results, self.dataset.design, self.settings.rule)

    def __repr__(self) -> str:
        return self.summary()

    def position(self, gene: str | int) -> int:
        """A gene's place in `dataset`, from its id, its symbol or its row of `results`."""
        if isinstance(gene, str):
            matches = self.results["gene_id"] == gene
            matches = matches if matches.any() else self.results["symbol"] == gene
        else:
            matches = pd.Series(self.results.index == gene)
        if not matches.any():
            raise InputError(f"No gene has the id, symbol or row {gene!r}.")
        positions = np.flatnonzero(matches.to_numpy()[self.dataset.rows])
        if not positions.size:
            raise InputError(f"Gene {gene!r} did not pass the filter, so it has no posterior.")
        if positions.size > 1:
            rows = listing(self.dataset.rows[positions])
            raise InputError(
                f"Several genes are called {gene!r}. Give its row as a number: {rows}."
            )
        return int(positions[0])

    def draws(self, gene: str | int) -> "DataTree":
        """The draws behind a gene's row, made again from the stored priors and seed, for ArviZ."""
        import arviz

        data = self.dataset.genes(np.array([self.position(gene)]))
        drawn = draw_genes(data, self.priors, self.settings.sampling, coefficients=True)
        effect, log_dispersion, *coefficients = drawn.values[0]
        log_means = np.einsum("sk,kcd->cds", data.design.matrix, np.array(coefficients))
        posterior = {
            "log2FoldChange": effect / LN2,
            "dispersion": np.exp(log_dispersion),
            "mean_count": np.exp(log_means) * adjusted(data, self.priors.loadings).exposure[0],
        }
        return arviz.from_dict(
            {"posterior": posterior, "observed_data": {"counts": data.counts[0]}},
            coords={"library": data.design.samples},
            dims={"mean_count": ["library"], "counts": ["library"]},
        )

    def plot(self, gene: str | int) -> "Figure":
        """A gene's counts beside the posterior of its fold change."""
        from candorseq.plots.gene import plot_gene

        return plot_gene(self, gene)

    def refit(
        self,
        dataset: Dataset | None = None,
        priors: Priors | None = None,
        workers: Workers | None = None,
    ) -> pd.DataFrame:
        """A table like `posterior`, with other data or other priors and all else the same."""
        changed = dataset or self.dataset, priors or self.priors
        return cached_posterior(*changed, self.settings, self.cache, workers or Workers(), "Refit")
