"""The public data sets of the supplement, fetched from their authors and checked by SHA-256.

Files are downloaded once, into the user's cache. When CANDORSEQ_DATA names a folder, they are read
from there and nothing is downloaded.
"""

import os
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pooch
import rdata
from numpy.typing import ArrayLike

from candorseq.errors import InputError
from candorseq.experiment import Experiment

CREDITS = {
    "yeast_snf2": "Gierliński et al. (2015) and Schurch et al. (2016), ENA ERP004763; "
    "from bartongroup/profDGE48, MIT licence",
    "pdc_rhinovirus": "Dill-McFarland, Schwartz, Fulkerson, Zhao, Shao, Altman and Gill; "
    "from altman-lab/P259_pDC_public, GPL-3",
    "rat_liver": "GEO series GSE120804; as counted for the R package DGEobj, GPL-3",
    "hiv": "van 't Wout et al. (2003); from the Bioconductor package bridge, GPL (>= 2)",
    "hiv_nudge": "van 't Wout et al. (2003), with controls as labelled in Dean and Raftery's "
    "Bioconductor package nudge, GPL-2",
    "hedenfalk": "Hedenfalk et al. (2001); from the R package mixvconc, GPL-3",
}


@dataclass(frozen=True)
class Source:
    """A file in a GitHub repository, at a fixed commit."""

    revision: str
    path: str
    sha256: str

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def url(self) -> str:
        return f"https://raw.githubusercontent.com/{self.revision}/{self.path}"


_YEAST = "bartongroup/profDGE48/5ff79149b1eb06629f6dea059c586ebd34086106"
_PDC = "altman-lab/P259_pDC_public/cc0b59cf46f6c6842160faf9ab4a2f62771dbc92"
SOURCES = {
    "yeast_wild_type": Source(
        _YEAST,
        "Preprocessed_data/WT_countdata.tar.gz",
        "11b33cf3fb8bd9b7c229c81ec00f3ab502f61a1715d0f59821b9bc7a7eb625ac",
    ),
    "yeast_mutant": Source(
        _YEAST,
        "Preprocessed_data/Snf2_countdata.tar.gz",
        "8cafcaa7052a760cbec9196605f1e588c58c76f772db064ace599c0bf07d727a",
    ),
    "yeast_bad": Source(
        _YEAST,
        "Bad_replicate_identification/exclude.lst",
        "57d5e5a7512388b7df2255095b0cb0938438658256262e29b60cd12056214a5e",
    ),
    "pdc_counts": Source(
        _PDC,
        "data_clean/P259_pDC_counts.csv",
        "6dd3bfd5bfff4dc6c0fe473843eb5c9350a78cd18a56ef418a71b8fd2500dc8b",
    ),
    "pdc_samples": Source(
        _PDC,
        "data_clean/P259_pDC_metadata.csv",
        "8e85ef4ab058f03a7b3b6a852b653466b4d9f3e7567a9c91b7dc50c5e8df27c4",
    ),
    "rat_liver": Source(
        "cran/DGEobj/8c79bca894b60a8f98aa0a7c1bbe7c1451c94dae",
        "inst/exampleObj.RDS",
        "9631e8688bcac264e5cb93242140eccfc67878e907cec4f16aa5b90794a5fedc",
    ),
    "hiv": Source(
        "bioc/bridge/09b0cdffeaecf1b369cb38d770a23d8aefc9147a",
        "data/hiv.rda",
        "0e934d6af04d62e093c1e5c33ac1a8208b11a3c0734c94640b590c8e267f80dd",
    ),
    "hiv_nudge": Source(
        "bioc/nudge/da0b8f6502c485d4cb673965085234da040ed324",
        "data/hiv.RData",
        "f871ba4486c089b4d1380535beec44333fd2d1221f02806ad3639fda8f6bca08",
    ),
    "hedenfalk": Source(
        "RostyslavMaiboroda/mixvconc/cfd955ca0f3e3e68770f3cdde81e860aea0cb5ed",
        "data/hedenf.rda",
        "310fa0ba84844c60747d4f5f3bbe5a41724589dd50dd6b182e19a3d0d7ef1deb",
    ),
}

_HTSEQ_TOTALS = ["no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"]
_PDC_COLUMNS = {
    "donorID": "donor",
    "experiment": "experiment",
    "virus": "virus",
    "virus.detail": "virus_detail",
    "IL5": "il5",
    "asthma": "asthma",
}


def yeast_snf2() -> Experiment:
    """48 wild-type and 48 snf2 cultures, unpaired. `bad` marks those that the authors rejected."""
    columns = _archived_counts("yeast_wild_type") | _archived_counts("yeast_mutant")
    counts = pd.DataFrame(columns).drop(index=_HTSEQ_TOTALS)
    rejected = [_yeast_sample(name) for name in _fetch("yeast_bad").read_text().split()]
    sheet = {
        "condition": ["WT" if name.startswith("WT") else "snf2" for name in columns],
        "replicate": [str(int(name.partition("_rep")[2])) for name in columns],
        "bad": _flags(counts.columns.isin(rejected)),
    }
    return _experiment(counts, sheet, "yeast_wild_type", "yeast_mutant", "yeast_bad")


def pdc_rhinovirus() -> Experiment:
    """Dendritic cells of 13 donors, with and without rhinovirus.

    Plain pairs remain without the samples whose `il5` is EOS.supp or whose `virus_detail` is
    newHRV. `bad` applies the authors' rule for failed libraries.
    """
    counts = pd.read_csv(_fetch("pdc_counts"), index_col=0)
    samples = pd.read_csv(_fetch("pdc_samples"), index_col="libID").reindex(counts.columns)
    failed = (
        (samples["total_sequences"] <= 500_000)
        | (samples["median_cv_coverage"] > 0.6)
        | (samples["mapped_reads_w_dups"] < 0.75)
    )
    sheet = {ours: list(samples[theirs]) for theirs, ours in _PDC_COLUMNS.items()}
    return _experiment(counts, sheet | {"bad": _flags(failed)}, "pdc_counts", "pdc_samples")


def rat_liver() -> Experiment:
    """1,000 genes in liver slices of rats, after bile duct ligation (BDL) or sham surgery.

    The other groups are BDL with a drug. The source's estimated counts are rounded.
    """
    matrix, _, design = _first_r_items("rat_liver", 3)
    counts = matrix.to_pandas().round().astype(np.int64)
    groups = design["ReplicateGroup"].reindex(counts.columns)
    return _experiment(counts, {"group": list(groups)}, "rat_liver")


def hiv() -> Experiment:
    """Raw intensities of T cells 24 hours after infection, on four two-colour slides."""
    return _four_slides("hiv")


def hiv_nudge() -> Experiment:
    """Another four slides, 1 hour after infection. `hiv_nudge_controls` labels their spots."""
    return _four_slides("hiv_nudge")


def hiv_nudge_controls() -> pd.Series:
    """By spot: "positive" (an HIV-1 gene), "negative" (a gene of another species) or "none"."""
    objects = _r_objects("hiv_nudge")
    labels = np.select(
        [objects["pos.contr"], objects["neg.contr"]], ["positive", "negative"], "none"
    )
    return pd.Series(labels, index=_spots(len(labels)), name="control")


def hedenfalk() -> Experiment:
    """Unlogged ratios to a common reference, for BRCA1, BRCA2 and sporadic breast tumours."""
    ratios = _r_objects("hedenfalk")["hedenf"]
    names = [str(name) for name in ratios]
    sheet = {
        "condition": [name[:5] if name.startswith("BRCA") else "sporadic" for name in names],
        "brca1_methylated": _flags(["Meth" in name for name in names]),
    }
    values = pd.DataFrame(ratios.to_numpy(float), _spots(len(ratios)), names)
    return _experiment(values, sheet, "hedenfalk")


def obtainable() -> list[str]:
    """The keys of SOURCES, less those that are missing from the folder in CANDORSEQ_DATA."""
    folder = os.environ.get("CANDORSEQ_DATA")
    return [key for key, s in SOURCES.items() if not folder or any(Path(folder).rglob(s.name))]


def _fetch(key: str) -> Path:
    source = SOURCES[key]
    if folder := os.environ.get("CANDORSEQ_DATA"):
        return _local_copy(source, Path(folder))
    try:
        cache = pooch.os_cache("candorseq") / "data"
        return Path(pooch.retrieve(source.url, source.sha256, source.name, cache))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't download {source.url}: {error}. Without a network, put the file in a folder "
            "and name that folder in CANDORSEQ_DATA."
        ) from error


def _local_copy(source: Source, folder: Path) -> Path:
    path = next(folder.rglob(source.name), None)
    if path is None:
        raise InputError(
            f"CANDORSEQ_DATA names {folder}, which has no {source.name}. "
            f"Get it from {source.url}, or unset CANDORSEQ_DATA to have it downloaded."
        )
    if pooch.file_hash(str(path)) != source.sha256:
        raise InputError(f"{path} has the wrong checksum. Get it again from {source.url}.")
    return path


def _r_objects(key: str) -> dict[str, Any]:
    return rdata.read_rda(_fetch(key), default_encoding="ascii")


def _first_r_items(key: str, number: int) -> list[Any]:
    """Of an R list whose later items rdata can't convert."""
    items = rdata.parser.parse_file(_fetch(key), extension=".rds").object.value[:number]
    return [rdata.conversion.convert(item, default_encoding="ascii") for item in items]


def _archived_counts(key: str) -> dict[str, pd.Series]:
    columns = {}
    with tarfile.open(_fetch(key)) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                table = pd.read_table(file, header=None, index_col=0)
                columns[_yeast_sample(member.name)] = table[1]
    return dict(sorted(columns.items()))


def _yeast_sample(file_name: str) -> str:
    return file_name.partition("_MID")[0]


def _four_slides(key: str) -> Experiment:
    # Column j shares a slide with column j + 4. Any further columns are positions on the array.
    intensities = _r_objects(key)["hiv"][:, :8]
    conditions, slides = 4 * ["hiv"] + 4 * ["control"], 2 * list("1234")
    names = [f"{condition}_{slide}" for condition, slide in zip(conditions, slides, strict=True)]
    values = pd.DataFrame(intensities, _spots(len(intensities)), names)
    return _experiment(values, {"condition": conditions, "slide": slides}, key)


def _spots(number: int) -> pd.Index:
    """The sources name no genes, so a spot goes by its row."""
    return pd.Index([f"spot{row + 1}" for row in range(number)], name="gene_id")


def _flags(truths: ArrayLike) -> list[str]:
    return np.where(truths, "true", "false").tolist()


def _experiment(values: pd.DataFrame, sheet: dict[str, list[str]], *keys: str) -> Experiment:
    return Experiment(
        values.rename_axis("gene_id"),
        pd.DataFrame(sheet, index=values.columns.rename("sample"), dtype=str),
        checksums={SOURCES[key].name: SOURCES[key].sha256 for key in keys},
    )
