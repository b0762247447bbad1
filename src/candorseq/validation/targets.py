"""What the method was asked to achieve before it was built, beside what the splits show."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from candorseq.publish.formats import fixed
from candorseq.validation.methods import DESEQ2, OURS, PEERS, ROBUST
from candorseq.validation.scores import any_call, relative, score
from candorseq.validation.studies import Studies
from candorseq.validation.tables import decimal, share, with_interval

GOALS = {
    "error": "Error no more than the best peer's",
    "wrong": "Wrong signs no more than DESeq2's, with 80% as many calls",
    "robust": "Robust set: half of DESeq2's wrong signs, with 40% as many genes",
    "null": "At most half as many null splits with a call as DESeq2",
    "coverage": "Intervals cover 93% overall, and 90% in each third and among calls",
    "few": "With few genes changed, 90% as many true calls as DESeq2",
    "knock_down": "A lone knock-down is called in nine splits of ten, near full size, and alone",
}
# A knocked-down gene is "near full size" if its estimate keeps this share of the effect.
NEARLY_FULL = 0.9


@dataclass(frozen=True)
class Target:
    """`met` goes by the point estimate; `measured` gives the intervals."""

    goal: str
    data: str
    measured: str
    met: bool


def error(results: pd.DataFrame, data: str) -> Target:
    """Of the held-out splits."""
    own = results[results["data"] == data]
    errors = score(own, "error", ["method"])["value"]
    best = str(errors[list(PEERS)].idxmin())
    ratio = relative(own, "error", ["data"], OURS, best).iloc[0]
    measured = (
        f"{fixed(errors[OURS], 3)} against {fixed(errors[best], 3)} ({best}); "
        f"ratio {with_interval(ratio, decimal(3))}"
    )
    return Target(GOALS["error"], data, measured, bool(ratio["value"] <= 1))


def wrong_signs(results: pd.DataFrame, data: str) -> Target:
    return _signs(results, data, OURS, GOALS["wrong"], most_wrong=1.0, fewest_calls=0.8)


def robust_set(results: pd.DataFrame, data: str) -> Target:
    return _signs(results, data, ROBUST, GOALS["robust"], most_wrong=0.5, fewest_calls=0.4)


def _signs(
    results: pd.DataFrame, data: str, method: str, goal: str, most_wrong: float, fewest_calls: float
) -> Target:
    own = results[results["data"] == data]
    wrong = dict(score(own, "wrong", ["method"]).iterrows())
    ours, theirs = wrong[method], wrong[DESEQ2]
    calls = relative(own, "called", ["data"], method, DESEQ2).iloc[0]
    measured = (
        f"{with_interval(ours, share(2))} against {with_interval(theirs, share(2))}, "
        f"with {with_interval(calls, share(0))} as many"
    )
    met = ours["value"] <= most_wrong * theirs["value"] and calls["value"] >= fewest_calls
    return Target(goal, data, measured, bool(met))


def null_calls(results: pd.DataFrame, data: str) -> Target:
    own = results[results["data"] == data]
    splits = any_call(own)["splits"].droplevel("data").astype(int)
    measured = f"{splits[OURS]} of {own['split'].nunique()} against {splits[DESEQ2]}"
    return Target(GOALS["null"], data, measured, bool(2 * splits[OURS] <= splits[DESEQ2]))


def coverage(results: pd.DataFrame, data: str) -> Target:
    """Of the thinned splits, over all shapes of effect."""
    own = results[(results["data"] == data) & (results["method"] == OURS)]
    overall, calls = (score(own, name, ["data"]).iloc[0] for name in ("coverage", "call_coverage"))
    worst = score(own, "coverage", ["expression"]).sort_values("value").iloc[0]
    texts = [with_interval(row, share(1)) for row in (overall, worst, calls)]
    measured = "{} overall; {} in the worst third; {} among calls".format(*texts)
    met = overall["value"] >= 0.93 and min(worst["value"], calls["value"]) >= 0.9
    return Target(GOALS["coverage"], data, measured, bool(met))


def few_changed(results: pd.DataFrame, data: str) -> Target:
    own = results[results["data"] == data]
    ratio = relative(own, "power", ["data"], OURS, DESEQ2).iloc[0]
    measured = f"{with_interval(ratio, decimal(2))} times as many"
    return Target(GOALS["few"], data, measured, bool(ratio["value"] >= 0.9))


def all_but_knock_down(studies: Studies, data: str) -> Iterator[Target]:
    """Each as soon as its study has run."""
    held_out = studies.held_out()
    yield from (judge(held_out, data) for judge in (error, wrong_signs, robust_set))
    yield null_calls(studies.null(), data)
    yield coverage(studies.thinned(), data)
    yield few_changed(studies.few_changed(), data)


def knock_down_summary(results: pd.DataFrame) -> pd.DataFrame:
    """By split: is the gene `called`, what share of its effect is `kept`, and how many `others`?"""
    gene = results[results["truth"] != 0].set_index("split")
    others = ((results["truth"] == 0) & (results["call"] != 0)).groupby(results["split"]).sum()
    called, kept = gene["call"] * gene["truth"] > 0, gene["estimate"] / gene["truth"]
    return pd.DataFrame({"called": called, "kept": kept, "others": others})


def knock_down(results: pd.DataFrame, data: str) -> Target:
    splits = knock_down_summary(results[(results["data"] == data) & (results["method"] == OURS)])
    called, kept, others = splits["called"], splits["kept"].median(), splits["others"].median()
    measured = (
        f"{called.sum()} of {len(splits)}, at a median of {fixed(kept)} times its size; "
        f"other calls in the median split: {others:g}"
    )
    met = called.mean() >= 0.9 and kept >= NEARLY_FULL and others == 0
    return Target(GOALS["knock_down"], data, measured, bool(met))
