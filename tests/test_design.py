import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from candorseq.design import build_design
from candorseq.errors import InputError
from candorseq.settings import Question


def design(columns, **options):
    sheet = pd.DataFrame({name: list(values) for name, values in columns.items()})
    return build_design(sheet.rename("s{}".format), Question("c", "a", **options))


def weights(built):
    assert np.linalg.matrix_rank(built.matrix) == built.matrix.shape[1]
    return built.estimator


@pytest.mark.parametrize(
    ("columns", "options", "expected", "df"),
    [
        ({"c": "aaabb"}, {}, [-1 / 3] * 3 + [1 / 2] * 2, 3),
        ({"c": "ababab", "d": "112233"}, {"block": "d"}, [-1 / 3, 1 / 3] * 3, 2),
        ({"c": "ababa", "d": "11223"}, {"block": "d"}, [-0.5, 0.5, -0.5, 0.5, 0], 1),
        ({"c": "abaabb", "x": "112222"}, {"batch": ("x",)}, np.array([-2, 2, -2, -2, 2, 2]) / 6, 3),
        ({"c": "aabbzz"}, {"treatment": "b"}, [-0.5, -0.5, 0.5, 0.5, 0, 0], 3),
        ({"c": "aabbz"}, {"exclude": ("S4",)}, [-0.5, -0.5, 0.5, 0.5], 2),
        (
            {"c": "abababab", "g": "wwwwmmmm", "d": "11223344"},
            {"block": "d", "interaction": "g=w"},
            [0.5, -0.5] * 2 + [-0.5, 0.5] * 2,
            2,
        ),
        (
            {"c": "abababab", "g": "wwwwmmmm", "d": "11223344"},
            {"block": "d", "within": "g=m"},
            [0] * 4 + [-0.5, 0.5] * 2,
            2,
        ),
    ],
    ids=[
        "unequal",
        "paired",
        "partly paired",
        "batch",
        "three levels",
        "excluded",
        "interaction",
        "within",
    ],
)
def test_the_tested_coefficient_is_the_textbook_contrast(columns, options, expected, df):
    built = design(columns, **options)
    np.testing.assert_allclose(weights(built), expected, atol=1e-12)
    assert built.residual_df == df


def test_a_batch_that_only_separates_other_groups_is_no_obstacle():
    built = design({"c": "aabbzz", "x": "111122"}, treatment="b", batch=("x",))
    np.testing.assert_allclose(weights(built), [-0.5, -0.5, 0.5, 0.5, 0, 0], atol=1e-12)
    with pytest.raises(InputError, match="'c', 'x' are confounded"):
        design({"c": "aabbzz", "x": "112222"}, treatment="b", batch=("x",))


def test_a_covariate_is_adjusted_for_in_any_unit():
    age = np.array([20, 31, 45, 38, 52, 70])
    built = design({"c": "aaabbb", "age": map(str, age * 365)}, covariate=("age",))
    assert weights(built) @ (0.1 * age + [0, 0, 0, 2, 2, 2]) == pytest.approx(2)
    assert built.matrix[:, 2].std(ddof=1) == pytest.approx(1)


def test_a_covariate_may_have_decimal_commas():
    commas = design({"c": "aabb", "rin": ["7,5", "8", "9,25", "6,1"]}, covariate=("rin",))
    points = design({"c": "aabb", "rin": ["7.5", "8", "9.25", "6.1"]}, covariate=("rin",))
    np.testing.assert_array_equal(commas.matrix, points.matrix)


def test_a_column_name_is_never_a_formula():
    name = "a + b:c = $(x)"
    built = design({"c": "abababab", name: "11112222"}, within=f"{name}=2")
    assert built.compared.tolist() == [False] * 4 + [True] * 4


@given(st.permutations(range(7)), st.permutations("wxyz"))
@settings(derandomize=True, deadline=None, max_examples=25)
def test_order_and_labels_leave_the_model_and_its_prior_alone(order, names):
    conditions, donors = np.array(list("abababa")), np.array([0, 0, 1, 1, 2, 2, 3])
    first = design({"c": conditions, "d": donors.astype(str)}, block="d").matrix[order]
    second = design({"c": conditions[order], "d": np.array(names)[donors[order]]}, block="d").matrix
    np.testing.assert_allclose(first @ first.T, second @ second.T, atol=1e-12)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"c": "aabb", "d": "1122"}, {"block": "d"}, "'c', 'd' are confounded"),
        ({"c": "aabb"}, {"block": "c"}, "confounded"),
        ({"c": "aabb", "d": "1234"}, {"block": "d"}, "'c', 'd' are confounded"),
        (
            {"c": "abababab", "d": "11223344", "x": "ppppqqqq"},
            {"block": "d", "batch": ("x",)},
            "terms 'd', 'x' are confounded",
        ),
        ({"c": "aabb", "dose": "0055"}, {"covariate": ("dose",)}, "'c', 'dose' are confounded"),
        ({"c": "ab"}, {}, "Replicates are needed"),
        ({"c": "abab", "d": "1123"}, {"block": "d"}, "no residual degrees"),
        ({"c": "aabb", "x": "12m4"}, {"covariate": ("x",)}, "sample 's2' has 'm'"),
        ({"c": "aabb", "x": ["1,200", "900", "3", "4"]}, {"covariate": ("x",)}, "'1,200'"),
        ({"c": "aabb"}, {"block": "donor"}, "'donor' is not a column"),
        ({"c": "aabb"}, {"exclude": ("s9",)}, "'s9' is not a sample"),
    ],
)
def test_a_question_without_an_answer_is_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        design(columns, **options)


def test_a_group_of_one_is_fitted_and_marked():
    assert design({"c": "aaab"}).comparison.unreplicated == ["b"]


def test_an_excluded_sample_may_have_empty_cells():
    assert design({"c": "aabb "}, exclude=("s4",)).samples == ["s0", "s1", "s2", "s3"]


def test_blocks_or_else_samples_are_left_out_while_the_question_has_an_answer():
    paired = design({"c": "ababab", "d": "112233"}, block="d")
    assert paired.units == list("112233")
    assert paired.unblocked().units == paired.samples
    assert paired.without(["s0", "s1"]).residual_df == 1
    with pytest.raises(InputError, match="Replicates are needed"):
        paired.without(["s0", "s1", "s2", "s3"])
