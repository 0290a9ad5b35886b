import pytest

from mteanalysis.errors import MteError

from support.importing import FIXTURES, corpus, read, read_text

FILE = FIXTURES / "phoronix" / "composite.xml"


def test_raw_runs_are_the_samples_and_identifiers_the_variants():
    found = read(FILE)
    assert found.rows[
        ["workload", "variant", "value", "unit", "direction"]
    ].to_numpy().tolist() == [
        ["Packer / Level: 3 [MB/s]", "off", 100, "MB/s", "higher"],
        ["Packer / Level: 3 [MB/s]", "off", 102, "MB/s", "higher"],
        ["Packer / Level: 3 [MB/s]", "sync", 80, "MB/s", "higher"],
        ["Packer / Level: 3 [MB/s]", "sync", 82, "MB/s", "higher"],
        ["Packer / Level: 3 [Seconds]", "off", 7.5, "s", "lower"],
    ]
    assert "failed tests: 1, results that are no single figure: 1" in found.warnings


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<PhoronixTestSuite>", '<!DOCTYPE a [<!ENTITY b "c">]><PhoronixTestSuite>&b;', "entities"),
        ("</PhoronixTestSuite>", "", "truncated"),
        ("</Title>", "</Tit>", "line 4: not valid XML"),
        ("<Result>", "<a>" * 5000, "nested deeper"),
    ],
)
def test_refusals(tmp_path, old, new, cause):
    with pytest.raises(MteError, match=cause):
        read_text(tmp_path, FILE.read_text().replace(old, new, 1))


def test_real_files():
    assert "failed tests: 19" in read(corpus("formats/phoronix/v10_failed_tests.xml")).warnings
    many = read(corpus("formats/phoronix/v5_many_identifiers.xml"))
    assert many.values(variant="apache-run-1") == [8601.76, 8610.29, 8580.4]
