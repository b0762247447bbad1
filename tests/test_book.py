"""The real chapters, on a small experiment that is nothing like airway."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

import candorseq
from candorseq.errors import BuildError
from candorseq.publish import build_book, pdf
from candorseq.simulate import simulate_experiment

TREATMENT = "<b>$\\x$</b> #1"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Two against two, with nothing to find and markup in a label."""
    folder = tmp_path_factory.mktemp("report")
    sim = simulate_experiment(150, 2, paired=False, effects=np.zeros(150), seed=4)
    samples = sim.samples.replace("treated", TREATMENT)
    about = {"title": "A null result", "authors": ["A. Tester"]}
    candorseq.book(sim.counts, samples, out=folder, jobs=2, **about, **sim.options)
    return folder


def text_of(page):
    article = BeautifulSoup(page.read_text(), "html.parser").article
    for code in article.select("details.code"):
        code.extract()
    return " ".join(article.get_text().split())


def test_the_report_opens_with_a_plain_summary_and_methods(report):
    front = text_of(report / "html" / "index.html")
    for expected in ("A null result", "A. Tester", "No gene is called", "Methods, to paste"):
        assert expected in front
    assert f"{TREATMENT} against control" in front
    assert candorseq.load(report).results["tier"].dropna().eq("none").all()


def test_the_report_holds_no_airway_text_and_nothing_unfilled(report):
    pages = sorted((report / "html").glob("[0-9]*.html"))
    assert len(pages) >= 12
    unwanted = r"(?i:airway|dexamethasone|glucocorticoid|GSE52778)|\bnan\b|\?\?|\{\{|\{%"
    assert {
        page.name: found for page in pages if (found := re.findall(unwanted, text_of(page)))
    } == {}


def test_the_pdf_has_the_same_summary(report):
    if pdf.missing_tools():
        pytest.skip("needs pandoc and Typst")
    assert "No gene is called" in PdfReader(report / "paper.pdf").pages[0].extract_text()


def test_the_airway_findings_fail_on_data_that_do_not_bear_them_out(report, tmp_path):
    with pytest.raises(BuildError, match="15_conclusion says something that the data don't"):
        build_book(
            report, cache_directory=tmp_path, title="", airway=True, out=tmp_path, only=("15",)
        )
