"""The supplement's studies: which methods meet which trials."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from candorseq.cache import Cache
from candorseq.parallel import Workers
from candorseq.settings import Sampling
from candorseq.validation import replicates, trials
from candorseq.validation.harness import every_trial, run_flags, run_methods
from candorseq.validation.methods import (
    DESEQ2,
    EDGER,
    METHODS,
    OURS,
    PEERS,
    REFIT_DRAWS,
    ROBUST,
    VOOM,
    Analysis,
)
from candorseq.validation.oracle import oracle_calls
from candorseq.validation.replicates import Replicates
from candorseq.validation.trials import Plan, Trial


@dataclass(frozen=True, eq=False)
class Studies:
    """Each method runs once on a trial, whichever study or chapter asks first."""

    cache: Cache
    workers: Workers
    plan: Plan = field(default_factory=Plan)

    @cached_property
    def sources(self) -> tuple[Replicates, Replicates]:
        return replicates.yeast(), replicates.pdc()

    @cached_property
    def held_out_trials(self) -> list[Trial]:
        return every_trial(trials.held_out, self.sources, self.plan)

    def held_out(self) -> pd.DataFrame:
        return run_methods(self.held_out_trials, list(METHODS), self.cache, self.workers)

    def flags(self) -> pd.DataFrame:
        return run_flags(self.held_out_trials, self.cache, self.workers)

    def null(self) -> pd.DataFrame:
        chosen = every_trial(trials.null, self.sources, self.plan)
        return run_methods(chosen, [OURS, ROBUST, DESEQ2, EDGER, VOOM], self.cache, self.workers)

    def thinned(self) -> pd.DataFrame:
        chosen = every_trial(trials.thinned, self.sources, self.plan)
        return run_methods(chosen, [OURS, *PEERS], self.cache, self.workers)

    def few_changed(self) -> pd.DataFrame:
        chosen = every_trial(trials.few_changed, self.sources, self.plan)
        return run_methods(chosen, [OURS, DESEQ2, EDGER, VOOM], self.cache, self.workers)

    def few_changed_ceiling(self) -> pd.Series:
        """By data set, how many of the changed genes `oracle_calls` finds."""
        found = dict.fromkeys((source.name for source in self.sources), 0)
        for trial in every_trial(trials.few_changed, self.sources, self.plan):
            priors = Analysis(trial.dataset, self.cache, self.workers).priors
            calls = self.cache.call(oracle_calls, trial.dataset, priors, trial.setting)
            found[trial.data] += int((calls * trial.truth["truth"] > 0).sum())
        return pd.Series(found)

    def knocked_down(self) -> pd.DataFrame:
        """Yeast only, and ours only: the question is whether our prior explains the gene away."""
        chosen = every_trial(trials.knocked_down, self.sources[:1], self.plan)
        return run_methods(chosen, [OURS], self.cache, self.workers)

    def short_refit_agreement(self) -> float:
        """The share of calls whose `robust` flag is the same with the default number of draws.

        It is measured on the first split of each data set at three per group.
        """
        same = []
        for trial in self.held_out_trials:
            if (trial.setting, trial.split) == (3, 0):
                short = Analysis(trial.dataset, self.cache, self.workers, REFIT_DRAWS)
                full = Analysis(trial.dataset, self.cache, self.workers, Sampling().draws)
                agrees = short.flags["robust"] == full.flags["robust"]
                same.append(agrees[short.posterior["direction"] != 0])
        return float(pd.concat(same).mean())
