import gzip
import hashlib
import json
import re
import subprocess
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from reportgen.errors import ReportgenError
from reportgen.settings.data_sections import DataSettings
from reportgen.settings.model import Settings
from reportgen.sources.formats import workbooks
from reportgen.sources.formats.compression import MAX_ROW_BYTES
from reportgen.sources.formats.table import open_table
from reportgen.sources.report_inputs import inputs_from
from tests.sources.reading import FIVE, SCORE, assert_five, groups, opened, read, refusal

FRAME = pd.DataFrame(FIVE)
CSV = FRAME.to_csv(index=False)
BY_REGION = {"slices": {"by": {"column": "region"}}}
WRITERS = {
    "p.csv": FRAME.to_csv,
    "p.tsv": lambda path: FRAME.to_csv(path, sep="\t"),
    **{f"p.csv.{suffix}": FRAME.to_csv for suffix in ("gz", "bz2", "xz", "zip")},
    "p.csv.zst": lambda path: path.write_bytes(pa.compress(CSV.encode(), "zstd", asbytes=True)),
    "P.CSV": FRAME.to_csv,
    "p.parquet": FRAME.to_parquet,
    "p.feather": FRAME.to_feather,
    "p.xlsx": FRAME.to_excel,
    "p.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lists.json": lambda path: path.write_text(json.dumps(FIVE)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"v": 1, "rows": FRAME.to_dict("records")})),
    **{
        f"{orient}.json": lambda path, orient=orient: path.write_text(
            json.dumps(json.loads(FRAME.to_json(orient=orient)))
        )
        for orient in ("records", "split", "columns", "index", "table")
    },
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows_and_its_hash(tmp_path, name):
    WRITERS[name](tmp_path / name)
    inputs = read(str(tmp_path / name))
    assert_five(inputs)
    assert inputs.origins["test"].sha256 == hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()


def test_a_wide_parquet_file_is_read_into_the_right_columns(tmp_path):
    score = np.random.default_rng(0).dirichlet(np.ones(151), 3000)
    columns = {f"prob_{at}": column for at, column in enumerate(score.T)}
    pq.write_table(pa.table({"y": np.arange(3000) % 151, **columns}), tmp_path / "p.parquet", 700)
    assert np.array_equal(read(tmp_path / "p.parquet").test.candidate.score, score)


def test_a_large_file_is_hashed_whole(tmp_path):
    (path := tmp_path / "p.csv").write_text("y,score\n" + "1,0.9\n0,0.2\n" * 800_000)
    assert read(path).origins["test"].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_file_that_changes_after_it_was_opened_is_not_named_as_the_source(tmp_path):
    (path := tmp_path / "p.csv").write_text(CSV)
    tables = opened(path)
    path.write_text(CSV + "1,0.5\n")
    with pytest.raises(ReportgenError, match=r"p\.csv: changed while it was being read"):
        inputs_from(Settings(), tables)


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.astype("category"),
        FRAME.astype(object),
        FRAME.astype(str),
        FRAME.set_index("y"),
        FRAME.assign(y=[True, "0", 1.0, "no", 0]),
        FRAME.assign(y=pd.Categorical(FIVE["y"], categories=[7, 1, 0])),
        pl.DataFrame(FIVE),
        pl.DataFrame(FIVE).with_columns(pl.col("y").cast(pl.String)),
        pl.DataFrame(FIVE).with_columns(pl.col("y").cast(pl.String).cast(pl.Categorical)),
        pa.table(FIVE),
        pa.record_batch(FIVE),
        pa.concat_tables([pa.table(FIVE)[:2], pa.table(FIVE)[2:2], pa.table(FIVE)[2:]]),
        FIVE,
        FIVE | {"score": [Decimal(str(score)) for score in SCORE]},
        FIVE | {"score": np.array(SCORE, np.float16)},
        FIVE | {"score": np.array(SCORE, ">f8"), "y": np.array(FIVE["y"], bool)},
    ],
)
def test_tables_in_memory(table):
    assert_five(read(table))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffHoldout results;\r\n;\r\nLabel "
        ";Score\r\n1;0,9\r\n0;0,6\r\n;\r\n1;0,4\r\n0;0,3\r\n0;0,1\r\n;\r\n",
        '"","truth","prob"\n"1",TRUE,0.9\n"2",FALSE,0.6\n"3",TRUE,0.4\n"4",FALSE,0.3\n"5",FALSE,1e-01\n',
        '"y"\t"score"\n"1"\t1\t0.9\n"2"\t0\t0.6\n"3"\t1\t0.4\n"4"\t0\t0.3\n"5"\t0\t0.1\n',
        "sep=,\n" + CSV,
        "# " + CSV,
        "Exported,2026-03-01\nBy,risk team\n\n" + CSV,
        '"Two-line\ntitle"\n' + CSV,
        CSV.replace("\n", ",\n").replace("score,", "score"),
        CSV.replace("score", "score,"),
        CSV + " \n,,,,\n",
        CSV.replace("\n", "\r"),
    ],
)
def test_files_as_people_save_them(save, text):
    assert_five(read(save(text)))


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("Title\ny,score\n1,0.9\n\n0,#DIV/0!\n", "p.csv", ["row 5", '"score"', "#DIV/0!"]),
        ("y,score\n1,0.9\n#N/A,0.2\n", "p.csv", ["row 3", '"y"', "#N/A"]),
        ("y,score\n1,0.9\n0,-inf\n", "p.csv", ["row 3", "-inf"]),
        ("y,score\n1,0.9\n1,0.8\n0,0,2\n", "p.csv", ["row 4", "3 cells", "0,0,2"]),
        ("y,score\n1,0,9\n0,0,8\n0,0,2\n", "p.csv", ["row 2", "3 cells"]),
        ("y,score,x\n1,0.9,a\n1,0.8\n0,0.1,b\n", "p.csv", ["row 3", "2 cells"]),
        ("id,y,score\na,1,0.5\nb,0,0.2\nTotal,1,0.7\n\n", "p.csv", ["row 4", "Total"]),
        ("y,score,of\n1,0.5,a\n0,0.2,b\n1,0.7,Sum\n", "p.csv", ["row 4", "totals"]),
        ("y,score,score\n1,0.9,0.8\n", "p.csv", ['"score" twice', "2 and 3"]),
        ('y,score,note\n1,0.9,ok\n1,0.8,"open\n0,0.1,x\n', "p.csv", ["row 3", "never closed"]),
        ("y,score,note\n1,0.9,a\n,,b\n", "p.csv", ["row 3", "missing"]),
        ("y,pred\na,a\nb,c\ny,pred\nc,c\n", "p.csv", ["row 4", "header"]),
        ("y,score\né,0.9\n".encode("cp1252"), "p.csv", ["data.encoding"]),
        (CSV.encode("utf-16"), "p.csv", ["data.encoding"]),
        ("", "p.csv", ["empty"]),
        ("y,score", "p.csv", ["no rows"]),
        ("y,score\n,\n", "p.csv", ["no rows"]),
        (gzip.compress(CSV.encode(), mtime=0)[:-12], "p.csv.gz", ["Truncated"]),
        (CSV, "p.parquet", ["cannot be read"]),
        (CSV, "p.xlsx", ["workbook"]),
        (CSV, "p.pkl", [".pkl", "not read"]),
        ('{"y": 1}\n{"y": ', "p.jsonl", ["line 2"]),
        ('[{"y": 1, "y": 0}]', "p.json", ["twice"]),
        ("[" * 100_000, "p.json", ["not valid JSON"]),
        ("[]", "p.json", ["empty"]),
        ('{"columns": ["y", "score"], "data": [[1, 0.2], [0]]}', "p.json", ["row 2"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_file_is_refused_with_the_place(save, content, name, words):
    message = refusal(path := save(content, name))
    assert path in message
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030", "utf-8-sig"])
def test_a_declared_encoding(save, encoding):
    path = save("标签,score\n欺诈,0.9\n正常,0.1\n".encode(encoding))
    assert read(path, encoding=encoding, label="标签", positive="欺诈").test.classes == ("正常", "欺诈")
    assert "no encoding" in refusal(path, encoding="klingon")


def test_a_url_is_not_fetched_and_a_missing_file_is_named(tmp_path):
    assert "not fetched" in refusal("https://example.invalid/p.csv")
    assert "no such file" in refusal(str(tmp_path / "p.csv"))
    assert "no data files" in refusal(str(tmp_path / "*.csv"))
    assert "is not a table" in refusal(FRAME["y"])


def test_part_files_with_partition_folders(tmp_path, save):
    save("", "t/_SUCCESS")
    save("crc", "t/region=EU/.part-0.parquet.crc")
    save("stale", "t/_temporary/part-9.parquet")
    (tmp_path / "t/region=US%2FCA").mkdir()
    FRAME[:2].to_parquet(tmp_path / "t/region=EU/part-0.parquet")
    FRAME[2:].astype({"y": float}).to_parquet(tmp_path / "t/region=US%2FCA/part-0.parquet")
    for source in ("t", "t/*/part-*.parquet"):
        inputs = read(str(tmp_path / source), settings=BY_REGION)
        assert_five(inputs)
        assert groups(inputs) == ["EU"] * 2 + ["US/CA"] * 3
    (tmp_path / "t/_delta_log").mkdir()
    for source in ("t", "t/*/part-*.parquet", "t/region=EU"):
        assert "Delta" in refusal(str(tmp_path / source))


def test_parts_must_agree_and_a_fault_names_its_part(tmp_path, save):
    save(CSV, "a.csv")
    save("score,y\n0.1,0\nx,1\n", "b.csv")
    assert "row 3 of b.csv" in refusal(str(tmp_path))
    save("y,other\n0,0.1\n", "b.csv")
    assert "not parts of one table" in refusal(str(tmp_path))


def _workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return str(path)


def test_sheets_titles_dates_and_errors_in_a_workbook(tmp_path):
    rows = [[], [None, "Results"], [None, "y", "score", "day"]]
    rows += [[None, y, score, date(2026, 3, 1)] for y, score in zip(*FIVE.values(), strict=True)]
    path = _workbook(tmp_path / "p.xlsx", good=rows, bad=[*rows, [None, 1, "#DIV/0!"]])
    assert '"good", "bad"' in refusal(path)
    assert_five(read(_workbook(tmp_path / "q.xlsx", notes=[["Read me"], ["y", "the truth"]], data=rows)))
    assert 'mean "good"' in refusal(path, sheet="god")
    inputs = read(path, sheet="good", settings={"slices": {"by": {"column": "day", "every": "month"}}})
    assert_five(inputs)
    assert set(groups(inputs)) == {"2026-03"}
    assert 'row 9: "#DIV/0!"' in refusal(path, sheet="bad", missing="drop")


def test_a_workbook_past_a_limit_is_not_unpacked(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path := tmp_path / "p.xlsx")
    assert "cells" in refusal(str(path))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 100_000)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 100_000)
    assert "unpacks to" in refusal(str(path))


def test_many_batches_keep_their_order_and_precision(tmp_path):
    random = np.random.default_rng(0)
    label, score = np.arange(600_000) % 7 == 0, random.random(600_000, np.float32)
    label[:300_000] = False
    region = np.array(["EU", "US", "APAC"])[random.integers(3, size=600_000)]
    pq.write_table(pa.table({"y": label, "score": score, "region": region}), tmp_path / "p.parquet", 250_001)
    inputs = read(str(tmp_path / "p.parquet"), settings=BY_REGION)
    assert inputs.test.candidate.score.dtype == np.float32
    assert np.array_equal(inputs.test.candidate.score, score)
    assert np.array_equal(inputs.test.label, label)
    assert np.array_equal(groups(inputs), region)


def test_a_parquet_file_with_many_classes_keeps_each_score_with_its_class(tmp_path):
    label, score = np.arange(300) % 150, np.random.default_rng(0).dirichlet(np.ones(150), 300)
    columns = {f"prob_{n}": score[:, n] for n in reversed(range(150))}
    pq.write_table(pa.table({"y": label, **columns}), tmp_path / "p.parquet", 128)
    test = read(str(tmp_path / "p.parquet")).test
    classes = np.array(test.classes, int)
    assert np.array_equal(test.candidate.score, score[:, classes])
    assert np.array_equal(classes[test.label], label)


def test_parquet_and_csv_are_read_without_spark(tmp_path):
    frame = FRAME.assign(id=list("abcde"), day=pd.Timestamp("2026-03-01"), w=[1, 0, 2, None, 1])
    frame.to_csv(tmp_path / "p.csv", sep=";", decimal=",")
    frame.to_parquet(tmp_path / "p.parquet")
    script = """
import sys
from reportgen.settings.model import Settings
from reportgen.settings.load import overridden
from reportgen.workflows.load_inputs import load
slices = {"a": {"column": "id"}, "b": {"column": "day", "every": "week"}, "c": {"column": "w", "bins": [2]}}
settings = Settings(data={"id": "id", "weight": "w", "missing": "drop"}, slices=slices)
load(overridden(settings, {"source": "p.csv", "champion": "p.parquet", "tuning": "p.parquet"}))
load(overridden(settings, {"source": "p.parquet", "labels_from": "p.csv"}))
print("pyspark" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


def test_features_get_natural_types(save):
    path = save("n;x;zip;flag;name\n1;0,5;01234;TRUE;a\n2;;10115;false;\n")
    frame = open_table(path, DataSettings()).to_pandas()
    assert frame.iloc[0].tolist() == [1, 0.5, "01234", True, "a"]
    assert [frame[name].dtype.kind for name in ("n", "x", "flag")] == ["i", "f", "b"]
    assert frame.iloc[1].isna().tolist() == [False, True, False, False, True]


def _old_workbook(path, rows):
    book = xlwt.Workbook()
    book.add_sheet("notes").write(0, 0, "Read me")
    sheet = book.add_sheet("data")
    for at, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(at, place, cell)
    book.save(path)


def _open_document(path, rows):
    pd.DataFrame(rows).to_excel(path, sheet_name="data", engine="odf", header=False, index=False)


@pytest.mark.parametrize(("name", "write"), [("p.xls", _old_workbook), ("p.ods", _open_document)])
def test_other_workbooks(tmp_path, save, name, write):
    write(path := tmp_path / name, [["Holdout"], ["y", "score"], *zip(*FIVE.values(), strict=True)])
    assert_five(read(path))
    assert 'mean "data"' in refusal(path, sheet="dat")
    assert "workbook" in refusal(save(CSV, f"text/{name}"))


def _old_workbook_with_an_error(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for at, row in enumerate([["y", "score"], [1, 0.9], [0, 0.1], [0, 0.1], [1]]):
        for place, cell in enumerate(row):
            sheet.write(at, place, cell)
    sheet.row(4).set_cell_error(1, "#DIV/0!")
    book.save(path)


def _open_document_with_an_error(path):
    """Mark the error as LibreOffice does, below a row that stands for two."""
    _open_document(path, [["y", "score"], [1, 0.9], [0, 0.1], [1, "#DIV/0!"]])
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    rows = members["content.xml"].decode().split("<table:table-row")
    rows[3] = ' table:number-rows-repeated="2"' + rows[3]
    calc = 'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    error = f'office:string-value="" {calc} calcext:value-type="error"'
    rows[4] = rows[4].replace('office:string-value="#DIV/0!"', error).replace(' office:value="#DIV/0!"', "")
    assert error in rows[4]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"content.xml": "<table:table-row".join(rows)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("name", "write"), [("p.xls", _old_workbook_with_an_error), ("p.ods", _open_document_with_an_error)]
)
def test_an_error_cell_is_no_missing_value_in_any_workbook(tmp_path, name, write):
    write(path := tmp_path / name)
    assert 'row 5: "#DIV/0!"' in refusal(path, missing="drop")


def test_an_open_document_sheet_past_the_limit(tmp_path, monkeypatch):
    _open_document(path := tmp_path / "p.ods", [["y", "score"], [1, 0.9], [0, 0.1]])
    monkeypatch.setattr(workbooks, "MAX_CELLS", 5)
    assert "3 rows and 2 columns" in refusal(path)


@pytest.mark.parametrize("at", [0, 4])
@pytest.mark.parametrize("line", ["x", "x\n"])
def test_the_limit_on_a_row_is_exact(save, at, line):
    def saved(size):
        rows = [f'{y},{score},""' for y, score in zip(*FIVE.values(), strict=True)]
        rows[at] = rows[at][:-1] + (line.rjust(1000, "x") * (size // 999))[: size - len(rows[at])] + '"'
        return save("\n".join(["y,score,text", *rows, ""]))

    assert_five(read(saved(MAX_ROW_BYTES)))
    assert f"row {at + 2} is longer than the limit of 4,000,000 bytes" in refusal(saved(MAX_ROW_BYTES + 1))


@pytest.mark.parametrize(
    "text",
    [
        "Results, March\nwas;said\n1,5;1,25\n2,5;2,75\n",
        "was\tsaid\tAmount, net, EUR\n1,5\t1,25\t1,5\n2,5\t2,75\t2,5\n",
        'was,said,tags\n1.5,1.25,a|b;c\n2.5,2.75,"x;""y"";\nz"\n',
        'size|was|said\n5" disk, red|1.5|1.25\n3" disk, blue|2.5|2.75\n',
    ],
)
def test_the_delimiter_is_found_when_no_name_is_expected(save, text):
    frame = open_table(save(text), DataSettings()).to_pandas()
    assert (frame.was.tolist(), frame.said.tolist()) == ([1.5, 2.5], [1.25, 2.75])


def test_partition_folders_hold_text_or_nothing(tmp_path, save):
    for folder in ("01", "1", "__HIVE_DEFAULT_PARTITION__"):
        save("y,score\n1,0.9\n0,0.2\n", f"t/region={folder}/part.csv")
    assert groups(read(tmp_path / "t", settings=BY_REGION))[::2] == ["01", "1", "(missing)"]


def _rewritten(path, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, re.sub(pattern, replacement, content))
    return path


def test_a_sheet_that_understates_its_size_is_read_whole(tmp_path):
    path = _workbook(tmp_path / "p.xlsx", data=[list(FIVE), *zip(*FIVE.values(), strict=True)])
    assert_five(read(_rewritten(path, rb'dimension ref="A1:B6"', b'dimension ref="A1:B3"')))


@pytest.mark.parametrize(("pattern", "damage"), [(rb"</sheetData>", b""), (rb"<v>0.9</v>", b"<v>x</v>")])
def test_a_damaged_sheet_is_refused(tmp_path, pattern, damage):
    path = _workbook(tmp_path / "p.xlsx", data=[list(FIVE), *zip(*FIVE.values(), strict=True)])
    assert "is not a workbook that can be read" in refusal(_rewritten(path, pattern, damage))


def test_a_workbook_in_strict_open_xml_is_read(tmp_path):
    path = _workbook(tmp_path / "p.xlsx", data=[list(FIVE), *zip(*FIVE.values(), strict=True)])
    usual, strict = (
        rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006",
        rb"purl.oclc.org/ooxml/\1",
    )
    assert_five(read(_rewritten(path, usual, strict)))


def test_the_unread_columns_of_a_wide_csv_are_not_kept(save):
    features = [f"feature_{n}" for n in range(50)]
    rows = [",".join([*features[:25], "y", "score", *features[25:]])]
    rows += [
        ",".join(["7"] * 25 + [str(y), str(score)] + ["7"] * 25)
        for y, score in zip(*FIVE.values(), strict=True)
    ]
    (part,) = open_table(path := save("\n".join(rows) + "\n"), DataSettings()).parts.values()
    assert set(part.read(["y"])) == {"feature_0", "y", "score", "feature_49"}
    assert part.read(["feature_9"])["feature_9"].whole().to_pylist() == ["7"] * 5
    assert_five(read(path))


def test_a_day_in_a_workbook_is_named_without_its_midnight(tmp_path):
    rows = [["y", "score", "region"], [1, 0.9, date(2026, 3, 1)], [0, 0.1, datetime(2026, 3, 1, 8, 30)]]
    inputs = read(_workbook(tmp_path / "p.xlsx", data=rows), settings=BY_REGION)
    assert groups(inputs) == ["2026-03-01", "2026-03-01 08:30:00"]


def test_text_that_is_padded_with_nul_joins_its_group(save):
    path = save(json.dumps(FIVE | {"region": ["EU", "EU\0\0", "US", "US\0", "US"]}), "p.json")
    assert groups(read(path, settings=BY_REGION)) == ["EU", "EU", "US", "US", "US"]
