"""Choose genes to show, by rule, so that no example is picked for its looks."""

import pandas as pd

from candorseq.checks.agreement import patterns


def case_studies(genes: pd.DataFrame) -> dict[str, int]:
    """The row of one gene for each kind of result that occurs among these rows of results.tsv.

    A tier is shown by its median gene in order of |estimate| / SD. A flag is shown by the gene
    that DESeq2 finds most significant, which is where the flag has most to add. Genes with a
    symbol are preferred, and none is shown twice.
    """
    members, chosen = patterns(genes), dict[str, int]()
    for kind in members.columns.drop(["none", "robust"]):
        pool = genes[members[kind]].drop(index=list(chosen.values()), errors="ignore")
        pool = pool[pool["symbol"].notna()] if pool["symbol"].notna().any() else pool
        if pool.empty:
            continue
        if (pool["tier"] == kind).all():
            chosen[kind] = int(pool["stat"].abs().sort_values(kind="stable").index[len(pool) // 2])
        else:
            chosen[kind] = int(pool["deseq2_pvalue"].sort_values(kind="stable").index[0])
    return chosen


def strongest_robust(genes: pd.DataFrame, each_way: int) -> pd.DataFrame:
    """The robust genes whose intervals lie farthest above zero, and farthest below it."""
    robust = genes[genes["robust"] == "true"]
    up = robust[robust["call"] == "up"].nlargest(each_way, "lower")
    return pd.concat([up, robust[robust["call"] == "down"].nsmallest(each_way, "upper")])


def doubts(genes: pd.DataFrame) -> pd.Series:
    """The gravest reason why each gene is not robust. Missing if no check found one."""
    reasons = _reasons(genes)
    return reasons.idxmax(axis=1).where(reasons.any(axis=1))


def fragile(genes: pd.DataFrame, each_kind: int) -> pd.DataFrame:
    """For each `doubt`, from the gravest down, the genes with DESeq2's smallest p-values."""
    doubted = genes.assign(doubt=doubts(genes)).dropna(subset="doubt")
    first = doubted.sort_values("deseq2_pvalue").groupby("doubt").head(each_kind)
    gravity = _reasons(genes).columns.get_loc
    return first.sort_values("doubt", key=lambda doubt: doubt.map(gravity), kind="stable")


def _reasons(genes: pd.DataFrame) -> pd.DataFrame:
    gravest_first = {
        "unconverged": genes["tier"] == "unconverged",
        "uncalled": genes["call"] == "none",
        "block": genes["block_sensitive"] == "true",
        "peer": genes["tier"] != "all_agree",
        "prior": genes["prior_sensitive"] == "true",
        "small": genes["robust"] == "false",
    }
    return pd.DataFrame(gravest_first)
