import numpy as np
import pandas as pd
import pytest
import real_soundings
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import ucqlab as uq
from ucqlab.site import reader

CLEAN = "depth,qc\n0.5,1.25\n1.0,1250.5\n1.5,-0.125\n"
GEF = """#GEFID= 1, 1, 0
#COLUMN= 4
#COLUMNINFO= 1, m, sondeerlengte, 1
#COLUMNINFO= 2, MPa (megaPascal), conusweerstand, 2
#COLUMNINFO= 3, MPa, wrijving, 3
#COLUMNINFO= 4, ° (graden), helling, 8
#COLUMNVOID= 2, 999.999
#COLUMNVOID= 3, 9.999
#COLUMNVOID= 4, 99
#COLUMNSEPARATOR= ;
#RECORDSEPARATOR= !
#LASTSCAN= 4
#PROJECTID= trial
#REPORTCODE= GEF-CPT-Report, 1, 1, 2
#TESTID= S1
#XYID= 31000, 85000.125, 441000.5
#ZID= 31000, -0.5
#EOH=
1.0;1.5;9.999;0;!
2.0;999.999;0.02;60;!
3.0;2.5;0.03;99;!
4.0;3.5;0.04;0;!
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="site.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return uq.read_site(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",\n,,\n\n"),
        CLEAN.replace("depth,qc", " DEPTH (m) , Qc [MPa]"),
        CLEAN.replace("depth,qc", "# depth,qc\n(m),MPa"),
        "Site A, north field\nProject;12\n\n" + CLEAN + "Total,1251.625\nChecked by hand\n",
        'depth,qc\n"0,5","1,25"\n1,"1.250,5"\n"1,5","\u22120,125"\n',
        "sep=;\ndepth, m;qc, MPa\n.5;1.25\n1;1 250.5\n+1.5;-1.25E-01\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text):
    expected = {"sounding": ["site"] * 3, "depth": [0.5, 1, 1.5], "qc": [1.25, 1250.5, -0.125]}
    assert read(text).to_dict("list") == expected


@given(
    cents=st.lists(st.tuples(*[st.integers(-(10**7), 10**7)] * 3), min_size=1, max_size=6),
    form=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|,", " ."]),
    title=st.sampled_from(["", "Site 4\n", "Cone tests, north\nOperator: none\n\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_any_numbers_survive_any_spelling(
    tmp_path_factory, cents, form, title, newline, case, mark
):
    values = np.array(cents) / 100
    rows = [[case(name) for name in ("x", "depth", "qc")]]
    rows += [[f"{value:.2f}".replace(".", form[1]) for value in row] for row in values]
    path = tmp_path_factory.mktemp("spelling") / "site.csv"
    path.write_bytes((mark + title + newline.join(form[0].join(row) for row in rows)).encode())
    np.testing.assert_array_equal(uq.read_site(path, missing=[])[["x", "depth", "qc"]], values)


@given(st.text(alphabet='dq019,;.\t "\n-#(', max_size=40))
def test_any_text_gives_a_table_or_a_message_naming_the_file(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("noise") / "site.csv"
    path.write_text("depth,qc\n" + text)
    try:
        outcome = uq.read_site(path)["sounding"].iloc[0]
    except ValueError as error:
        outcome = str(error)
    assert "site" in outcome


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("depth;qc\n1;1,234\n2;2,500\n", r"line 2 has '1,234' for qc, which may be 1234 or 1.234"),
        ("depth;qc\n1;1.234\n2;2.500\n", "Give the decimal mark"),
        ("depth;qc\n0.5;1,234\n1,5;2\n", "Give the decimal mark"),
        ("depth,qc\n0,5,1,25\n", "line 2 has 4 cells and the header has 2"),
        ("depth,qc,\n1,1,25\n", "column 3 has numbers and no heading"),
        ("depth,qc\n1,2\n2,<0.1\n3,4\n", "line 3 has '<0.1' for qc, which is not a number"),
        ("depth,qc\n1,2\n2,-9999\n3,4\n", "qc holds -9999.*missing=-9999"),
        ("depth,qc\n1,2\n2,999.999\n3,4\n", "qc holds 999.999"),
        ("depth,qc,QC\n1,2,3\n", "two columns are called 'qc'"),
        ("depth qc fs\n1 2 3\n2 4\n", "Spaces cannot show which is missing"),
        ('depth,qc,soil\n1,2,"clay\n2,3,sand\n', "line 2 opens a quotation mark"),
        ("depth,qc\n1,2\n2,3\ndepth,qc\n1,5\n", "line 4 has 'depth'"),
        ("depth,qc\n1,2\n\ndepth,qc,fs\n1,5,6\n", "line 2 has readings above the header"),
        ("1,2\n3,4\n", "no header"),
        ("", "no header"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(read, text, message):
    with pytest.raises(ValueError, match=f"site.csv: .*{message}"):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    assert read("depth;qc\n1;1,234\n", decimal=",")["qc"][0] == 1.234
    assert read("depth;qc\n1;1,234\n", decimal=".")["qc"][0] == 1234
    assert read("depth;qc\n0,5;1,234\n")["qc"][0] == 1.234
    voided = "depth,qc\n1,2\n2,-9999\n3,n/a\n4,\n"
    assert read(voided, missing=-9999)["qc"].isna().tolist() == [False, True, True, True]
    assert read(voided, missing=[])["qc"][1] == -9999
    with pytest.raises(ValueError, match="encoding='utf-16'"):
        read(CLEAN, saved_as="utf-16")
    assert len(read(CLEAN, saved_as="utf-16", encoding="utf-16")) == 3


def test_a_workbook_gives_a_sounding_for_each_sheet(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    for title, value in (("A", 1.234), ("B", "2,5")):
        sheet = book.create_sheet(title)
        for row in (["Cone test"], [], [None, "Depth (m)", "qc"], [None, 0.5, value]):
            sheet.append(row)
    book.save(path := tmp_path / "site.xlsx")
    assert uq.read_site(path).to_dict("list") == {
        "sounding": ["site A", "site B"],
        "depth": [0.5, 0.5],
        "qc": [1.234, 2.5],
    }
    assert uq.read_site(path, sheet="b")["qc"].tolist() == [2.5]
    with pytest.raises(ValueError, match="no sheet 'C'"):
        uq.read_site(path, sheet="C")


def test_gef_voids_stay_missing_and_depth_allows_for_the_lean(read):
    table = read(GEF, "one.GEF", saved_as="latin-1")
    np.testing.assert_array_equal(table["cone_resistance"], [1.5, np.nan, 2.5, 3.5])
    np.testing.assert_array_equal(table["local_friction"], [np.nan, 0.02, 0.03, 0.04])
    np.testing.assert_allclose(table["depth"], [1, 1.5, 2, 3])
    np.testing.assert_allclose(table["elevation"], [-1.5, -2, -2.5, -3.5])
    assert table.loc[0, ["sounding", "x", "y"]].tolist() == ["S1", 85000.125, 441000.5]
    assert table.attrs["units"]["cone_resistance"] == "MPa"
    predrilled = GEF.replace("#EOH", "#MEASUREMENTVAR= 13, 2.5, m, voorgeboord\n#EOH")
    assert read(predrilled, "one.gef")["penetration_length"].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [(GEF.rpartition("4.0;")[0], "cut short"), (CLEAN, "GEF"), (GEF.replace("2.5", "2,5"), "GEF")],
)
def test_a_damaged_gef_is_refused(read, text, message):
    with pytest.raises(ValueError, match=f"one.gef: .*{message}"):
        read(text, "one.gef")


def test_files_join_by_meaning_and_only_in_one_unit(tmp_path):
    (tmp_path / "a.gef").write_text(GEF)
    (tmp_path / "b.csv").write_text("Easting,Northing,Depth,qc (MPa)\n1,2,3,4\n")
    (tmp_path / "~$b.xlsx").write_text("Excel's lock file")
    table = uq.read_site(tmp_path)
    assert table.loc[4, ["sounding", "x", "depth", "cone_resistance"]].tolist() == ["b", 1, 3, 4]
    pd.testing.assert_frame_equal(table, uq.read_site([tmp_path / "*.gef"], tmp_path))
    (tmp_path / "c.csv").write_text("depth,qc_kPa\n3,4000\n")
    with pytest.raises(ValueError, match="qc_kpa is in kpa in c, and in MPa before it"):
        uq.read_site(tmp_path)


def test_an_absent_or_oversized_file_is_refused(read, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="absent"):
        uq.read_site(tmp_path / "absent.csv")
    monkeypatch.setattr(reader, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="over the limit"):
        read(CLEAN)


@real_soundings.needed
def test_the_real_soundings_match_their_own_text():
    table = uq.read_site(real_soundings.FOLDER)
    rows = [
        line.split(";")
        for path in sorted(real_soundings.FOLDER.glob("*.gef"))
        for line in path.read_text("latin-1").splitlines()
        if not line.startswith("#")
    ]
    assert table["cone_resistance"].tolist() == [float(row[1]) for row in rows]
    assert table["depth"].tolist() == [float(row[2]) for row in rows]
    assert uq.site.select(table, "fs").dropped == sum(row[9] == "9.999" for row in rows) > 0
