"""Turn a sample sheet and a question into a matrix with one tested column."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from candorseq.arrays import Bools, Floats, Ints
from candorseq.comparison import Comparison, column_labels, resolve_comparison
from candorseq.errors import InputError, listing
from candorseq.labels import find
from candorseq.settings import Question

CONTRAST = 1
MAX_FURTHER_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class Term:
    """The columns that one variable adds. `codes` gives each sample's level of a factor."""

    name: str
    columns: Floats
    codes: Ints | None = None


@dataclass(frozen=True, eq=False)
class Design:
    """An intercept, the tested contrast (column `CONTRAST`), and terms that are adjusted for."""

    sheet: pd.DataFrame
    question: Question
    comparison: Comparison
    terms: tuple[Term, ...]

    @property
    def samples(self) -> list[str]:
        return list(self.sheet.index)

    @property
    def contrast(self) -> Floats:
        return self.comparison.contrast

    @property
    def compared(self) -> Bools:
        """The samples that enter the contrast; the others only inform the dispersion."""
        return self.contrast != 0

    @property
    def matrix(self) -> Floats:
        """Of full rank, so that it serves DESeq2, edgeR and limma as it is."""
        intercept = np.ones(len(self.sheet))
        return np.column_stack([intercept, self.contrast, *(term.columns for term in self.terms)])

    @property
    def estimator(self) -> Floats:
        """The weight of each sample in the least-squares estimate of the contrast."""
        return np.linalg.pinv(self.matrix)[CONTRAST]

    @property
    def residual_df(self) -> int:
        return len(self.sheet) - 2 - sum(term.columns.shape[1] for term in self.terms)

    @property
    def units(self) -> list[str]:
        """What each sample is left out with: its block, or else itself."""
        block = self.question.block
        return column_labels(self.sheet, block) if block else self.samples

    @property
    def largest_factor(self) -> Term | None:
        """The factor whose levels the fast engine treats one by one, at linear cost."""
        factors = [term for term in self.terms if term.codes is not None]
        return max(factors, key=lambda term: term.columns.shape[1], default=None)

    def without(self, samples: Collection[str]) -> "Design":
        """The same question with fewer samples. Raises InputError if it can't be answered."""
        return _assemble(self.sheet.drop(index=list(samples)), self.question)

    def unblocked(self) -> "Design":
        return _assemble(self.sheet, replace(self.question, block=None))

    def with_covariate(self, values: Floats) -> "Design":
        """Adjust for one more number per sample. Raises InputError if there is no room for it."""
        term = Term("an estimated factor", _standardise(values))
        return _checked(replace(self, terms=(*self.terms, term)))


def build_design(sheet: pd.DataFrame, question: Question) -> Design:
    """Raises InputError, naming the terms, when the question can't be answered from this sheet."""
    excluded = {find(name, sheet.index, "a sample") for name in question.exclude}
    question = _with_sheet_spelling(question, sheet)
    return _assemble(sheet.drop(index=list(excluded)), question)


def _with_sheet_spelling(question: Question, sheet: pd.DataFrame) -> Question:
    def column(name: str) -> str:
        return find(name, sheet.columns, "a column of the sample sheet")

    return replace(
        question,
        condition=column(question.condition),
        block=column(question.block) if question.block else None,
        batch=tuple(dict.fromkeys(map(column, question.batch))),
        covariate=tuple(dict.fromkeys(map(column, question.covariate))),
    )


def _assemble(sheet: pd.DataFrame, question: Question) -> Design:
    comparison = resolve_comparison(sheet, question)
    factors = ([question.block] if question.block else []) + list(question.batch)
    terms = [_factor(name, column_labels(sheet, name)) for name in factors]
    terms += [Term(name, _standardise(numeric_column(sheet, name))) for name in question.covariate]
    terms = [term for term in terms if term.columns.size]
    # Donors or batches nested in a second factor already carry its main effect, so that can go.
    spanned = [np.ones((len(sheet), 1)), *(term.columns for term in terms)]
    free_means = _new_directions(comparison.free_means, np.hstack(spanned))
    if free_means.size:
        terms.append(Term(comparison.free_means_name, free_means))
    settled = replace(question, reference=comparison.reference, treatment=comparison.treatment)
    return _checked(Design(sheet, settled, comparison, tuple(terms)))


def _factor(name: str, labels: list[str]) -> Term:
    """Orthonormal sum-to-zero (Helmert) coding, under which no level is special."""
    levels, codes = np.unique(labels, return_inverse=True)
    level, column = np.ogrid[: len(levels), 1 : len(levels)]
    basis = ((level < column) - column * (level == column)) / np.sqrt(column * (column + 1))
    return Term(name, basis[codes], codes)


def numeric_column(sheet: pd.DataFrame, name: str) -> Floats:
    """A column of the sheet as finite numbers."""
    text = pd.Series(column_labels(sheet, name), index=sheet.index)
    # A comma is a decimal mark unless every one of them could separate thousands, as in 1,200.
    decimal_commas = text.str.fullmatch(r"[+-]?(0,\d+|\d+,(\d\d?|\d{4,}))").any()
    plain = text.str.replace(",", ".") if decimal_commas else text
    values = pd.to_numeric(plain, errors="coerce").to_numpy(float)
    if not np.isfinite(values).all():
        sample = text.index[~np.isfinite(values)][0]
        raise InputError(
            f"Column {name!r} must hold numbers, but sample {sample!r} has {text[sample]!r}. "
            "Write plain numbers like 1200.5; categories go in --batch."
        )
    return values


def _standardise(values: Floats) -> Floats:
    if np.ptp(values) == 0:
        return np.empty((len(values), 0))
    return ((values - values.mean()) / values.std(ddof=1))[:, None]


def _new_directions(columns: Floats, spanned: Floats) -> Floats:
    """Those of `columns` that add to the span of `spanned` and of each other."""
    basis = np.linalg.qr(spanned).Q
    kept = []
    for index, column in enumerate(columns.T):
        rest = column - basis @ (basis.T @ column)
        if np.linalg.norm(rest) > 1e-8:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(index)
    return columns[:, kept]


def _checked(design: Design) -> Design:
    largest = design.largest_factor
    further = sum(term.columns.shape[1] for term in design.terms if term is not largest)
    if further > MAX_FURTHER_COLUMNS:
        raise InputError(
            f"The design has {further} coefficients besides its largest factor; the limit is "
            f"{MAX_FURTHER_COLUMNS}. Is a numeric column given as --batch or --condition?"
        )
    terms = [Term(design.question.condition, design.contrast[:, None]), *design.terms]
    if _is_confounded(terms):
        # Shrink to a smallest set that is still confounded, so as to name only the culprits.
        for term in list(terms):
            others = [other for other in terms if other is not term]
            if _is_confounded(others):
                terms = others
        raise InputError(
            f"The terms {_names(terms)} are confounded: these samples "
            "can't tell their effects apart. Drop one that is nested in another (a block already "
            "absorbs any batch that holds whole blocks)."
        )
    if design.residual_df < 1:
        raise InputError(
            f"Replicates are needed: {len(design.sheet)} samples leave no residual degrees of "
            f"freedom after fitting {_names(terms)}."
        )
    return design


def _names(terms: list[Term]) -> str:
    return listing(dict.fromkeys(term.name for term in terms))


def _is_confounded(terms: list[Term]) -> bool:
    if not terms:
        return False
    columns = np.hstack([term.columns for term in terms])
    return bool(np.linalg.matrix_rank(columns - columns.mean(axis=0)) < columns.shape[1])
