import pandas as pd

from candorseq.checks import cases

COLUMNS = "symbol tier call stat deseq2_pvalue prior_sensitive block_sensitive robust lower upper"
GENES = pd.DataFrame(
    [
        ("A", "all_agree", "up", 9, 1e-9, "false", "false", "true", 1.0, 5.0),
        ("B", "all_agree", "up", 8, 1e-8, "false", "false", "true", 2.0, 3.0),
        ("C", "all_agree", "down", -7, 1e-7, "false", "false", "true", -3.0, -2.0),
        ("D", "all_agree", "up", 4, 1e-4, "true", "false", "false", 0.1, 0.5),
        ("E", "all_agree", "up", 3, 1e-3, "true", "true", "false", 0.1, 0.5),
        (None, "all_agree", "up", 3, 1e-5, "true", "false", "false", 0.1, 0.5),
        ("G", "intermediate", "up", 3, 1e-2, "true", "false", "false", 0.1, 0.5),
        ("H", "weak", "none", 1, 1e-6, "true", "false", "false", -0.1, 0.5),
    ],
    columns=COLUMNS.split(),
).assign(influential_block=None)


def test_one_distinct_gene_for_each_kind_that_occurs():
    assert cases.case_studies(GENES) == {
        "all_agree": 2,
        "intermediate": 6,
        "weak": 7,
        "prior_sensitive": 3,
        "block_sensitive": 4,
    }
    assert cases.case_studies(GENES[:0]) == {}


def test_robust_genes_rank_by_the_near_end_of_the_interval():
    assert cases.strongest_robust(GENES, 1)["symbol"].tolist() == ["B", "C"]


def test_the_gravest_doubt_is_given():
    doubts = cases.doubts(GENES).fillna("").tolist()
    assert doubts == ["", "", "", "prior", "block", "prior", "peer", "uncalled"]
    assert cases.doubts(GENES[:0]).empty
    assert cases.fragile(GENES, 1).index.tolist() == [7, 4, 6, 5]


def test_a_check_that_was_not_run_is_no_doubt():
    unchecked = GENES[:3].assign(block_sensitive="not_run", robust="not_run")
    assert cases.fragile(unchecked, 3).empty
    assert cases.strongest_robust(unchecked, 3).empty
