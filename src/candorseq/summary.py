"""What the terminal says when a run ends."""

import pandas as pd

from candorseq.calls import anything_changed
from candorseq.design import Design
from candorseq.settings import CallRule
from candorseq.tiers import TIERS, least_robust_change


def summarise(results: pd.DataFrame, design: Design, rule: CallRule) -> str:
    status, calls = results["status"].value_counts(), results["call"].value_counts()
    fitted = len(results) - status.get("filtered", 0)
    sizes = "; ".join(f"{group}: n = {size}" for group, size in design.comparison.sizes.items())
    adjusted = ", ".join(
        dict.fromkeys(term.name for term in design.terms if term.codes is not None)
    )
    beyond = f", beyond ±{rule.lfc_threshold:g} log2" if rule.lfc_threshold else ""
    lines = [
        f"Compared {design.comparison.description}"
        + (f", adjusting for {adjusted}." if adjusted else "."),
        f"Samples: {sizes}.",
        f"Fitted {fitted:,} of {len(results):,} genes; {status.get('ok', 0):,} converged.",
        f"Called {calls.get('up', 0):,} up and {calls.get('down', 0):,} down "
        f"(s-value at most {rule.svalue:g}{beyond}).",
    ]
    converged = results[results["status"] == "ok"]
    passing = (converged["svalue"] <= rule.svalue).any()
    if passing and not anything_changed(converged["lfsr"].to_numpy(), rule):
        lines.append(
            "Some genes pass the s-value, but none is sure enough to show that anything changed: "
            f"that takes an lfsr of at most {rule.surest_lfsr:g}."
        )
    if "tier" in results:
        tiers = results["tier"].value_counts()
        lines.append("Tiers: " + ", ".join(f"{t} {tiers[t]:,}" for t in TIERS if t in tiers) + ".")
        if (results["call"] != "none").any():
            lines.append(_robustness(converged, design))
    return "\n".join(lines)


def _robustness(converged: pd.DataFrame, design: Design) -> str:
    called = converged[converged["call"] != "none"]
    prior, block, robust = (
        (called[flag] == "true").sum() for flag in ("prior_sensitive", "block_sensitive", "robust")
    )
    if (converged["block_sensitive"] == "not_run").any():
        return (
            f"Of the calls, {prior:,} depend on the prior. None can be called robust: "
            "the design is too small to leave out each donor or sample in turn."
        )
    return (
        f"Of the calls, {robust:,} are robust; {prior:,} depend on the prior "
        f"and {block:,} on one donor or sample. "
        f"No change under {2 ** least_robust_change(design):.2f}-fold counts as robust."
    )
