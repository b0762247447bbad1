import numpy as np
import pandas as pd
import pytest

from candorseq.tiers import depends_on_fold, depends_on_prior, tiers


@pytest.mark.parametrize(
    ("ours", "deseq2", "edger", "tier"),
    [
        (1, 1, 1, "all_agree"),
        (1, 1, 0, "intermediate"),
        (1, -1, 1, "intermediate"),
        (1, 0, 0, "bayes_only"),
        (1, -1, -1, "bayes_only"),
        (0, 1, 1, "frequentist_only"),
        (0, 1, -1, "weak"),
        (0, 0, 1, "weak"),
        (0, 0, 0, "none"),
    ],
)
def test_each_pattern_and_its_mirror_image(ours, deseq2, edger, tier):
    sign, converged = np.array([1, -1, 1]), np.array([True, True, False])
    found = tiers(sign * ours, converged, sign * deseq2, sign * edger)
    assert found.tolist() == [tier, tier, "unconverged"]


def test_a_call_depends_on_a_donor_if_its_direction_or_size_goes():
    posterior = pd.DataFrame({"direction": [-1, -1, -1, -1, 0], "log2FoldChange": -2.0})
    refit = pd.DataFrame(
        {
            "prob_up": [0.01, 0.3, 0.0, 0.0, 0.6],
            "log2FoldChange": [-1.5, -1.5, -0.8, -2.0, 0.1],
            "converged": [True, True, True, False, True],
        }
    )
    assert depends_on_fold(posterior, refit).tolist() == [False, True, True, True, False]


def test_a_call_depends_on_a_prior_that_undoes_it_or_makes_it():
    posterior = pd.DataFrame({"direction": [1, 1, 1, 0, 0]})
    refit = pd.DataFrame(
        {
            "direction": [0, 0, -1, 1, 0],
            "lfsr": [0.015, 0.024, 0.0, 0.0, 0.02],
            "log2FoldChange": [1.0, 1.0, -1.0, 1.0, 1.0],
            "converged": True,
        }
    )
    assert depends_on_prior(posterior, refit).tolist() == [False, True, True, True, False]
