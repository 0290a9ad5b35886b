"""One table, as people and spreadsheets save it."""

import re

import pytest

from mteanalysis.data.table import natural_key, read_table
from mteanalysis.errors import MteError

TEXT = """\
experiment,device,core,condition,variant,workload,params,metric,unit,direction,invocation,iteration,kind,value,n,sd,of
suite,café 8,big,,off,w,a=1,time,us,lower,1,1,sample,1200.5,,,
suite,café 8,big,,sync,w,a=1,time,us,lower,1,1,sample,2400.25,,,
"""
SEMICOLONS = TEXT.replace(",", ";")


def each_line(change):
    return "".join(change(line) + "\n" for line in TEXT.splitlines())


SAVED_AS = {
    "plain": TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last newline": TEXT.rstrip(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "windows-1252": TEXT.encode("cp1252"),
    "decomposed accent": TEXT.replace("é", "e\u0301", 1),
    "no-break space": TEXT.replace("é 8", "é\u00a08", 1),
    "zero-width space": TEXT.replace(",w,", ",w\u200b,", 1),
    "tabs": TEXT.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "decimal comma": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": TEXT.replace("1200.5", '"1,200.5"'),
    "thousands spaces": TEXT.replace("1200", "1 200"),
    "exponent": TEXT.replace("1200.5", "1.2005E+03"),
    "title": "My runs\n\n" + TEXT,
    "empty rows": TEXT.replace("\n", "\n\n" + "," * 16 + "\n  \n"),
    "spaces": TEXT.replace(",", " , "),
    "letter case": TEXT.replace("value", "Value").replace("sync", "SYNC").replace(",us", ",µs"),
    "all quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "other columns": each_line(lambda line: f"note,{line},"),
    "column order": each_line(lambda line: ",".join(reversed(line.split(",")))),
}


def read(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path)


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_rows(tmp_path, form):
    rows = read(tmp_path, SAVED_AS[form])
    assert rows[["device", "variant", "workload", "unit", "value"]].to_numpy().tolist() == [
        ["café 8", "off", "w", "us", 1200.5],
        ["café 8", "sync", "w", "us", 2400.25],
    ]


@pytest.mark.parametrize(("form", "numbers"), [("title", [4, 5]), ("empty rows", [5, 9])])
def test_rows_keep_their_numbers_in_the_file(tmp_path, form, numbers):
    assert read(tmp_path, SAVED_AS[form]).index.tolist() == numbers


def test_the_order_of_params_does_not_split_a_cell(tmp_path):
    text = TEXT.replace("a=1,", "b = 2; a=1;,", 1).replace("a=1,", "a=1;b=2,")
    assert read(tmp_path, text)["params"].tolist() == ["a=1;b=2"] * 2


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("1.200", "2.400", "row 2: value '1.200' could hold a decimal mark or thousands"),
        ("1200.5", "2400,25", "row 3: value '2400,25' has another decimal mark"),
    ],
)
def test_an_unclear_decimal_mark_is_not_guessed(tmp_path, first, second, message):
    with pytest.raises(MteError, match=re.escape(message)):
        read(tmp_path, SEMICOLONS.replace("1200.5", first).replace("2400.25", second))


def test_numbers_in_names_sort_by_size():
    names = ["size=8", "size=64", "size=64;t=2", "size=64;t=10", "size=128", "w", "w2", "wa"]
    assert sorted(set(names), key=natural_key) == names
