import subprocess
import sys

import pytest

import ucqlab as uq
from ucqlab.course.cli import main


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "site.csv"
    table = uq.site.synthetic_site([0, 5, 15], rng=0).iloc[::4].copy()
    table.iloc[0, -1] = float("nan")
    table.to_csv(path, sep=";", decimal=",", index=False)
    return str(path)


def test_it_prints_the_packages_fit_of_each_layer(site, capsys, tmp_path):
    options = "--value QC --log --section --layers 0 4 9 --compare --plot"
    assert main(["fit", site, *options.split(), str(tmp_path / "fit.png")]) == 0
    printed = capsys.readouterr().out
    layer = uq.site.select(uq.read_site(site), "qc").section().layer(4, 9)
    assert repr(uq.fit_field(layer.points, layer.values, marginal="lognormal")) in printed
    assert "1 missing and dropped" in printed
    assert printed.count("SquaredExponential") == 2
    assert (tmp_path / "fit.png").stat().st_size > 10_000


def test_it_warns_of_layering_and_of_soundings_with_no_position(site, capsys):
    assert main(["fit", site, "--value", "qc", "--log", "--coords", "depth"]) == 0
    printed = capsys.readouterr().out
    assert "mistakes layering for correlation" in printed
    assert "taken to be unrelated" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--value cone", "There is no column 'cone'"),
        ("--value qc --layers 3", "the top and the bottom"),
        ("--value qc --layers 0 0.7", "Layer from depth 0 to 0.7: A fit needs at least"),
        ("--value qc --length 50", "NAME=VALUE"),
        ("--value qc --within 5", "needs --section"),
        ("--value qc --plot fit.docx", "PNG, PDF or SVG"),
    ],
)
def test_bad_options_exit_with_a_message(site, capsys, options, message):
    assert main(["fit", site, *options.split()]) == 2
    assert message in capsys.readouterr().err


def test_a_readers_advice_is_spelt_as_an_option(tmp_path, capsys):
    (tmp_path / "void.csv").write_text("depth,qc\n1,2\n2,-9999\n3,4\n")
    assert main(["fit", str(tmp_path / "void.csv"), "--value", "qc"]) == 2
    assert (
        "give --missing -9999; if it is a reading, give --missing alone" in capsys.readouterr().err
    )


def test_it_is_cheap_to_import():
    script = "import sys, ucqlab.course.fit_command; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
