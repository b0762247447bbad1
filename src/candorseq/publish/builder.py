"""The steps from an audited run to a book."""

import json
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from candorseq import downloads, resources
from candorseq.errors import BuildError
from candorseq.parallel import Workers
from candorseq.publish.chapters import find_chapters


def build_book(
    run_directory: Path,
    *,
    cache_directory: Path,
    title: str,
    authors: Sequence[str] = (),
    airway: bool,
    supplement: bool = False,
    workers: Workers | None = None,
    out: Path | None = None,
    only: tuple[str, ...] = (),
    source: Path | None = None,
) -> list[str]:
    """Add html/, paper.pdf and notebooks/ to a run's folder. Returns notices of what was skipped.

    For drafts, `out` is another folder to write to, `only` holds the beginnings of the chapters'
    file names, and `source` is a folder of chapters to use instead of the book's own.
    """
    # Notebooks import this package for its formats, and shouldn't wait for the build tools.
    from candorseq.cache import Cache
    from candorseq.publish import execute, pages, pdf, prose, site
    from candorseq.stan import toolchain

    workers, out = workers or Workers(), out or run_directory
    folders = [source] if source else [resources.folder("notebooks"), resources.folder("book")]
    chapters = find_chapters(folders, airway=airway, supplement=supplement, only=only)
    if not chapters:
        raise BuildError("There are no chapters to build.")
    missing = pdf.missing_tools()
    build = {"airway": airway, "supplement": supplement}

    cache_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="book-", dir=cache_directory.resolve()) as scratch:
        notebooks, book = Path(scratch) / "notebooks", Path(scratch) / "book"
        places = {"run": str(run_directory.resolve()), "cache": str(cache_directory.resolve())}
        _stage_helpers(notebooks, **build, **places, jobs=workers.jobs, scheduler=workers.scheduler)
        # A chapter that said "not run" must run again once it has what it lacked.
        at_hand = toolchain.available(), downloads.obtainable()
        key = execute.run_key(run_directory, airway, at_hand)
        outputs = execute.execute_all(chapters, notebooks, Cache(cache_directory), key, workers)
        written = prose.fill_in(chapters, outputs, **build)

        order = site.stage_book(written, book, title, authors, pdf=not missing, draft=bool(only))
        html, unresolved = site.build_html(book)
        for results in run_directory.glob("results.tsv"):
            shutil.copyfile(results, html / results.name)
        if not missing:
            html_only = [chapter.stem for chapter in chapters if chapter.html_only]
            paper = pdf.build_pdf(book, html, order, html_only, title, authors)
            shutil.copyfile(paper, html / paper.name)

        for folder in ("html", "notebooks"):
            shutil.rmtree(out / folder, ignore_errors=True)
        _stage_helpers(out / "notebooks", **build, run="..", cache="../.cache")
        for page in written:
            if page.chapter.code:
                notebook = out / "notebooks" / f"{page.chapter.stem}.ipynb"
                notebook.write_text(pages.as_notebook(page), encoding="utf-8")
        shutil.move(html, out / "html")
        if not missing:
            shutil.move(paper, out / paper.name)

    notices = [f"Left open in this draft: {', '.join(unresolved)}."] if unresolved else []
    if missing:
        notices.append(
            f"Skipped paper.pdf, which needs {' and '.join(missing)}. To get it, run "
            f"`conda install -c conda-forge {shlex.join(missing)}` and build again."
        )
    return notices


def _stage_helpers(folder: Path, **build: object) -> None:
    """Let notebooks in `folder` import helpers, and tell it which run they are about."""
    (folder / "helpers").mkdir(parents=True)
    for module in resources.folder("helpers").glob("*.py"):
        shutil.copyfile(module, folder / "helpers" / module.name)
    (folder / "build.json").write_text(json.dumps(build))
