"""Every method behind one interface: an `Analysis` goes in, and a table of the same columns out.

`estimate`, `lower` and `upper` are a log2 fold change and its 95% interval, `call` is +1, -1 or 0,
and `doubt` ranks the genes: a p-value or, where the method has one, the local false sign rate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from candorseq.auditing import run_audit
from candorseq.cache import Cache
from candorseq.calls import with_calls
from candorseq.companions.shrinkage import shrink_deseq2
from candorseq.dataset import Dataset
from candorseq.learning import CONSTANT, INDEPENDENT_GENES, Form, learn_priors
from candorseq.parallel import Workers
from candorseq.peers import peer_calls
from candorseq.peers.cached import run_peers
from candorseq.peers.limma import run_voom
from candorseq.posterior import cached_posterior
from candorseq.priors import Priors
from candorseq.settings import CallRule, Sampling, Settings
from candorseq.tiers import audit_columns

OURS, ROBUST, UNGUARDED = "candorseq", "Robust set", "No guards"
ONE_SCALE, NO_SHIFT, NO_WIDENING = "One scale", "No shift", "No widening"
UNADJUSTED = "No shift or widening"
DESEQ2, SHRUNKEN, EDGER, VOOM = "DESeq2", "DESeq2 shrunken", "edgeR", "limma-voom"
PEERS = DESEQ2, SHRUNKEN, EDGER, VOOM
REFIT_DRAWS = 500


@dataclass(frozen=True, eq=False)
class Analysis:
    """What the methods share on one dataset. Each part is computed when first needed, and cached.

    All settings are the defaults, except that refits keep `refit_draws` per chain.
    """

    dataset: Dataset
    cache: Cache
    workers: Workers
    refit_draws: int = REFIT_DRAWS

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.dataset.design.question)

    @cached_property
    def refit_settings(self) -> Settings:
        return replace(self.settings, sampling=Sampling(draws=self.refit_draws))

    @cached_property
    def priors(self) -> Priors:
        return self.cache.call(learn_priors, self.dataset, self.settings.priors, self.workers)

    @cached_property
    def posterior(self) -> pd.DataFrame:
        return self._sampled(self.priors, self.settings)

    @cached_property
    def peers(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return run_peers(self.dataset, 0.0, self.cache, self.workers)

    @cached_property
    def flags(self) -> pd.DataFrame:
        """The columns that an audit adds to results.tsv."""
        inputs = self.dataset, self.priors, self.refit_settings, self.peers
        audit = run_audit(*inputs, self.cache, self.workers)
        return audit_columns(self.posterior, audit, self.dataset.design)

    def refit(self, priors: Priors) -> pd.DataFrame:
        return self._sampled(priors, self.refit_settings)

    def _sampled(self, priors: Priors, settings: Settings) -> pd.DataFrame:
        inputs = self.dataset, priors, settings, self.cache, self.workers
        return cached_posterior(*inputs, "Validating")


def _bayesian(posterior: pd.DataFrame) -> pd.DataFrame:
    names = {"log2FoldChange": "estimate", "direction": "call", "lfsr": "doubt"}
    return posterior.rename(columns=names)[["estimate", "lower", "upper", "call", "doubt"]]


def _symmetric(table: pd.DataFrame, call: pd.Series, doubt: pd.Series) -> pd.DataFrame:
    estimate = table["log2FoldChange"]
    reach = table["lfcSE"] * stdtrit(table.get("df", np.inf), 0.975)
    interval = {"estimate": estimate, "lower": estimate - reach, "upper": estimate + reach}
    return pd.DataFrame({**interval, "call": call, "doubt": doubt.fillna(1.0)})


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    return _symmetric(table, peer_calls(table), table["pvalue"])


def _robust(analysis: Analysis) -> pd.DataFrame:
    ours = _bayesian(analysis.posterior)
    if not ours["call"].any():
        return ours
    return ours.assign(call=ours["call"] * (analysis.flags["robust"] == "true"))


def _simpler(form: Form, analysis: Analysis) -> pd.DataFrame:
    inputs = analysis.dataset, analysis.settings.priors, analysis.workers, form
    return _bayesian(analysis.refit(analysis.cache.call(learn_priors, *inputs)))


def _shrunken(analysis: Analysis) -> pd.DataFrame:
    """As after `lfc_shrink`, the estimates change and the calls are still the Wald test's."""
    deseq2, _ = analysis.peers
    shrunk = analysis.cache.call(shrink_deseq2, analysis.dataset, deseq2)
    return _symmetric(shrunk, peer_calls(deseq2), shrunk["lfsr"])


type Method = Callable[[Analysis], pd.DataFrame]

METHODS: dict[str, Method] = {
    OURS: lambda analysis: _bayesian(analysis.posterior),
    ROBUST: _robust,
    DESEQ2: lambda analysis: _tested(analysis.peers[0]),
    SHRUNKEN: _shrunken,
    EDGER: lambda analysis: _tested(analysis.peers[1]),
    VOOM: lambda analysis: _tested(analysis.cache.call(run_voom, analysis.dataset)),
}
# Ours with a part taken out.
SIMPLER: dict[str, Method] = {
    NO_SHIFT: partial(_simpler, Form(shifted=False)),
    NO_WIDENING: partial(_simpler, Form(widened=False)),
    UNADJUSTED: partial(_simpler, INDEPENDENT_GENES),
    ONE_SCALE: partial(_simpler, CONSTANT),
    UNGUARDED: lambda analysis: _bayesian(
        with_calls(analysis.posterior, CallRule(plain_rule=True))
    ),
}
