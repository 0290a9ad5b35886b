import pytest

from mteanalysis.data.manifest import Manifest
from mteanalysis.data.textfile import read_versioned

from support.synthetic import add_dataset, suite

TEXT = """\
format: 1
evidence: measured
title: 1.10
source:
interleaved: no
baselines:
  sync: off
  stg: null
"""
TYPED_AS = {
    "plain": TEXT,
    "windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "letter case": TEXT.replace("measured", "Measured").replace("sync: off", "SYNC: Off"),
    "no-break spaces": TEXT.replace(": ", ":\u00a0"),
}


@pytest.mark.parametrize("form", TYPED_AS)
def test_every_form_gives_the_same_manifest(tmp_path, form):
    path = tmp_path / "dataset.yaml"
    path.write_bytes(TYPED_AS[form].encode())
    assert read_versioned(path, Manifest, 1).model_dump(exclude_defaults=True) == {
        "evidence": "measured",
        "title": "1.10",
        "interleaved": False,
        "baselines": {"sync": "off", "stg": None},
    }


def test_a_misspelt_variant_under_baselines_is_pointed_out(mte, study):
    rows = suite({"w": {"sync": 2, "async": 1.5}})
    add_dataset(study, "lab", rows, baselines={"snyc": "async"})
    assert (
        "`baselines` names 'snyc', which has no rows; nearest: sync" in mte("overhead", "suite").err
    )
