import hashlib
import io
import tarfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rdata
import xarray

from candorseq import downloads
from candorseq.errors import InputError


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def refuse(*_):
        raise OSError("no network")

    monkeypatch.setattr(downloads.pooch, "retrieve", refuse)
    monkeypatch.setenv("CANDORSEQ_DATA", str(tmp_path))


@pytest.fixture
def plant(monkeypatch, tmp_path):
    """Stand a small file in for a source: text, bytes or R objects."""

    def plant(key, content):
        source = downloads.SOURCES[key]
        path = tmp_path / source.name
        if isinstance(content, dict):
            rdata.write_rda(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        monkeypatch.setitem(downloads.SOURCES, key, replace(source, sha256=checksum))

    return plant


def htseq_archive(counts):
    totals = ["no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, count in counts.items():
            text = f"YAL001C\t{count}\n" + "".join(f"{total}\t99\n" for total in totals)
            member = tarfile.TarInfo(f"{name}_MID7.bam.gbgout")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def test_yeast_joins_samples_drops_totals_and_marks_the_rejected(plant):
    plant("yeast_wild_type", htseq_archive({"WT_rep02": 2, "WT_rep01": 1}))
    plant("yeast_mutant", htseq_archive({"Snf2_rep01": 3}))
    plant("yeast_bad", "WT_rep02_MID7.bam\n")
    yeast = downloads.yeast_snf2()
    assert yeast.counts.T.to_dict() == {"YAL001C": {"WT_rep01": 1, "WT_rep02": 2, "Snf2_rep01": 3}}
    assert yeast.sheet.to_dict("list") == {
        "condition": ["WT", "WT", "snf2"],
        "replicate": ["1", "2", "1"],
        "bad": ["false", "true", "false"],
    }


def test_pdc_matches_samples_by_name_and_applies_each_failure_rule(plant):
    plant("pdc_counts", "geneName,good,shallow,uneven,unmapped\nG,1,2,3,4\n")
    plant(
        "pdc_samples",
        "libID,donorID,experiment,virus,virus.detail,IL5,asthma,"
        "total_sequences,median_cv_coverage,mapped_reads_w_dups\n"
        "unmapped,d4,e,HRV,oldHRV,none,healthy,900000,0.4,0.7\n"
        "good,d1,e,none,none,none,healthy,900000,0.6,0.75\n"
        "shallow,d2,e,HRV,oldHRV,none,healthy,500000,0.4,0.9\n"
        "uneven,d3,e,HRV,oldHRV,none,healthy,900000,0.7,0.9\n",
    )
    sheet = downloads.pdc_rhinovirus().sheet
    assert list(sheet["donor"]) == ["d1", "d2", "d3", "d4"]
    assert list(sheet["bad"]) == ["false", "true", "true", "true"]


def test_liver_rounds_counts_and_matches_samples_by_name(monkeypatch):
    # rdata can read a matrix with names, but not write one.
    counts = xarray.DataArray([[1.6, 2.2]], [("dim_0", ["G"]), ("dim_1", ["a", "b"])])
    design = pd.DataFrame({"ReplicateGroup": ["Sham", "BDL"]}, ["b", "a"])
    monkeypatch.setattr(downloads, "_first_r_items", lambda *_: [counts, None, design])
    liver = downloads.rat_liver()
    assert liver.counts.loc["G"].tolist() == [2, 2]
    assert liver.sheet["group"].to_dict() == {"a": "BDL", "b": "Sham"}


def test_a_file_is_out_of_reach_only_if_the_local_folder_lacks_it(plant, monkeypatch):
    plant("hiv", "here")
    assert "hiv" in downloads.obtainable()
    assert "rat_liver" not in downloads.obtainable()
    monkeypatch.delenv("CANDORSEQ_DATA")
    assert "rat_liver" in downloads.obtainable()


def test_hiv_pairs_channels_and_drops_positions(plant):
    plant("hiv", {"hiv": np.arange(20.0).reshape(2, 10)})
    hiv = downloads.hiv()
    assert list(hiv.counts.loc["spot2", hiv.sheet["slide"] == "4"]) == [13, 17]


def test_controls_are_labelled(plant):
    positive, negative, _ = np.eye(3, dtype=bool)
    plant("hiv_nudge", {"pos.contr": positive, "neg.contr": negative})
    assert list(downloads.hiv_nudge_controls()) == ["positive", "negative", "none"]


def test_the_methylated_tumour_is_sporadic(plant):
    plant("hedenfalk", {"hedenf": pd.DataFrame({"BRCA1.1": [0.5], "Sporadic_Meth.BRCA1": [2.0]})})
    assert downloads.hedenfalk().sheet.to_numpy().tolist() == [
        ["BRCA1", "false"],
        ["sporadic", "true"],
    ]


def test_a_missing_local_file_is_named_and_not_downloaded():
    with pytest.raises(InputError, match=r"has no hiv\.rda"):
        downloads.hiv()


def test_an_altered_file_is_refused(tmp_path):
    (tmp_path / "hiv.rda").write_text("altered")
    with pytest.raises(InputError, match="wrong checksum"):
        downloads.hiv()


def test_a_failed_download_says_how_to_work_offline(monkeypatch):
    monkeypatch.delenv("CANDORSEQ_DATA")
    with pytest.raises(InputError, match=r"Can't download.*CANDORSEQ_DATA"):
        downloads.hiv()
