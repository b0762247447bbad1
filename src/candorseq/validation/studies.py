"""The supplement's studies: which methods meet which trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from candorseq.cache import Cache
from candorseq.parallel import Workers
from candorseq.settings import Sampling
from candorseq.validation import replicates, trials
from candorseq.validation.harness import Study, every_trial, run_flags, run_methods
from candorseq.validation.methods import (
    DESEQ2,
    EDGER,
    METHODS,
    NO_SHIFT,
    OURS,
    PEERS,
    REFIT_DRAWS,
    ROBUST,
    SHRUNKEN,
    SIMPLER,
    UNGUARDED,
    VOOM,
    Analysis,
)
from candorseq.validation.replicates import Replicates
from candorseq.validation.trials import Plan, Trial


@dataclass(frozen=True, eq=False)
class Studies:
    """Each method runs once on a trial, whichever study or chapter asks first."""

    cache: Cache
    workers: Workers
    plan: Plan = field(default_factory=Plan)
    experiments: tuple[Callable[[], Replicates], ...] = replicates.yeast, replicates.pdc

    @cached_property
    def sources(self) -> list[Replicates]:
        return [load() for load in self.experiments]

    @cached_property
    def held_out_trials(self) -> list[Trial]:
        return every_trial(trials.held_out, self.sources, self.plan)

    def held_out(self) -> pd.DataFrame:
        return run_methods(self.held_out_trials, list(METHODS), self.cache, self.workers)

    def simpler(self) -> pd.DataFrame:
        """The held-out splits, with each part of our method taken out."""
        return run_methods(self.held_out_trials, list(SIMPLER), self.cache, self.workers)

    def flags(self) -> pd.DataFrame:
        return run_flags(self.held_out_trials, self.cache, self.workers)

    def null(self) -> pd.DataFrame:
        return self._run(trials.null, [OURS, ROBUST, UNGUARDED, DESEQ2, EDGER, VOOM])

    def thinned(self) -> pd.DataFrame:
        return self._run(trials.thinned, [OURS, *PEERS])

    def null_unshifted(self) -> pd.DataFrame:
        return self._run(trials.null, [OURS, NO_SHIFT, DESEQ2, EDGER, VOOM])

    def minority(self) -> pd.DataFrame:
        return self._run(trials.minority, [OURS, NO_SHIFT, SHRUNKEN])

    def few_changed(self) -> pd.DataFrame:
        return self._run(trials.few_changed, [OURS, DESEQ2, EDGER, VOOM])

    def knocked_down(self) -> pd.DataFrame:
        """Ours only, in the first experiment: does our prior explain the gene away?"""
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

    def _run(self, study: Study, methods: Sequence[str]) -> pd.DataFrame:
        chosen = every_trial(study, self.sources, self.plan)
        return run_methods(chosen, methods, self.cache, self.workers)
