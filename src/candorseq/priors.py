"""The priors that all genes share. Everything here is in natural-log units."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from candorseq.arrays import Floats

WIDE_WEIGHT = 0.03


@dataclass(frozen=True)
class Priors:
    """Trends are linear between `knots` of log mean count, and flat beyond them.

    A gene's effect is Student-t with `effect_df` degrees of freedom. Its scale follows
    `log_scale_trend`, times (dispersion / expected dispersion) ** `effect_coupling`: genes that
    vary more between replicates also tend to respond more. The log dispersion is Normal about
    `log_dispersion_trend` with SD `dispersion_sd`.

    With probability `wide_weight` the effect comes from a fixed wide Student-t instead.
    `loadings` allow for noise that genes share; see `shared_noise`.
    """

    knots: tuple[float, ...]
    log_scale_trend: tuple[float, ...]
    effect_df: float
    effect_coupling: float
    log_dispersion_trend: tuple[float, ...]
    dispersion_sd: float
    wide_weight: float = WIDE_WEIGHT
    loadings: Mapping[str, float] = field(default_factory=dict)

    def effect_scale(self, log_mean: Floats) -> Floats:
        """The scale of the effect's prior, for genes with the expected dispersion."""
        return np.exp(np.interp(log_mean, self.knots, self.log_scale_trend))

    def dispersion_mean(self, log_mean: Floats) -> Floats:
        """The expected log dispersion."""
        return np.interp(log_mean, self.knots, self.log_dispersion_trend)

    def for_genes(self, log_mean: Floats) -> Floats:
        """One row per gene, with the fields of `engine.model.GenePrior`."""
        effect = self.effect_scale(log_mean), self.effect_df, self.effect_coupling
        dispersion = self.dispersion_mean(log_mean), self.dispersion_sd
        return np.column_stack(
            np.broadcast_arrays(log_mean, *effect, *dispersion, self.wide_weight)
        )

    def rescaled(self, factor: float) -> "Priors":
        """The effect's scale multiplied by `factor` for every gene."""
        shifted = np.add(self.log_scale_trend, np.log(factor))
        return replace(self, log_scale_trend=tuple(shifted.tolist()))

    def with_scale(self, scale: float) -> "Priors":
        """One scale for every gene, whatever its expression and dispersion."""
        flat = (float(np.log(scale)),) * len(self.knots)
        return replace(self, log_scale_trend=flat, effect_coupling=0.0)


def trend_basis(knots: Floats, log_mean: Floats) -> Floats:
    """The matrix that takes a trend's values at the knots to its values for these genes."""
    return np.column_stack([np.interp(log_mean, knots, unit) for unit in np.eye(len(knots))])
