import numpy as np
import pandas as pd
import pytest

import ucqlab as uq
from ucqlab.site import find_layers, select, synthetic_site

TABLE = pd.DataFrame(
    {
        "Borehole": ["A", None, "B", "B", "C"],
        "X": [100, 100, 103, 103, 104.0],
        "Y": [200, 200, 204, 204, 197.0],
        "Depth (m)": [1, 2, 1, 2, np.nan],
        "elevation": [9, 8, 7, 6, 5.0],
        "Cone Resistance": [1, 2, np.nan, 4, 5],
        "soil": ["clay"] * 5,
    }
)


def test_missing_values_are_dropped_and_counted():
    readings = select(TABLE, "QC")
    assert readings.points.tolist() == [[100, 200, 1], [100, 200, 2], [103, 204, 2]]
    assert (readings.values.tolist(), readings.dropped) == ([1, 2, 4], 2)
    assert readings.soundings.tolist() == ["A", "A", "B"]
    assert select(TABLE, "qc", vertical="elevation").points[:, -1].tolist() == [9, 8, 6, 5]


def test_a_section_measures_distance_along_its_line():
    readings = select(TABLE, "qc", vertical="elevation")
    line = [(100, 200), (106, 208)]
    assert readings.section(line).points[:, 0].tolist() == [0, 0, 5, 0]
    assert readings.section(line, within=4.9).soundings.tolist() == ["A", "A", "B"]
    best = select(synthetic_site([0, 7, 30], rng=0), "qc").section()
    assert np.unique(best.points[:, 0]).tolist() == [0, 7, 30]


def test_layers_share_no_reading_and_thinning_averages_none():
    readings = select(synthetic_site([0, 7], rng=0), "qc")
    assert len(readings.layer(0, 4.05)) + len(readings.layer(14, 4.05)) == len(readings)
    np.testing.assert_array_equal(readings.thinned(0.5).values, readings.values[::5])


def test_soundings_with_no_position_are_kept_apart():
    assert select(TABLE, "qc", ["depth"]).groups.tolist() == ["A", "A", "B"]
    assert select(TABLE, "qc").groups is None


PROFILES = synthetic_site([0, 200, 400], rng=0).drop(columns=["x", "y"])


@pytest.mark.parametrize("label", ["hole_id", "CPT No", "Sounding ID", "BH"])
@pytest.mark.parametrize("height", ["z", "Penetration length (m)", "Depth (m bgl)"])
def test_soundings_are_told_apart_under_their_usual_headings(label, height):
    table = PROFILES[["sounding", "depth", "cone_resistance"]].set_axis(
        [label, height, "qc"], axis=1
    )
    assert len(set(select(table, "qc").groups)) == 3


def test_soundings_that_cannot_be_told_apart_are_refused_and_repeated_tests_are_not(tmp_path):
    with pytest.raises(ValueError, match=r"about 3 times in one place.*columns are: rig"):
        select(PROFILES.rename(columns={"sounding": "rig"}), "qc")
    for shuffled in PROFILES.sort_values("depth"), PROFILES.sample(frac=1, random_state=0):
        assert select(shuffled.drop(columns="sounding"), "qc").groups is None
    for name, rows in PROFILES.groupby("sounding"):
        rows.drop(columns="sounding").assign(Location="Quay").to_csv(tmp_path / f"{name}.csv")
    assert len(set(select(uq.read_site(tmp_path), "qc").groups)) == 3


def test_units_in_a_frames_headings_count_and_a_datum_does_not():
    metres = TABLE.rename(columns={"X": "X coord (m)", "Depth (m)": "Depth (m bgl)"})
    assert select(metres, "qc").points.shape == (3, 3)
    with pytest.raises(ValueError, match="are in m, ft"):
        select(metres.rename(columns={"Depth (m bgl)": "Depth (ft)"}), "qc")


@pytest.mark.parametrize("seed", range(3))
def test_found_layers_are_the_true_ones(seed):
    limits = find_layers(select(synthetic_site(rng=seed), "qc"), 3)
    np.testing.assert_allclose(limits, [0, 4, 9, 14], atol=0.06)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: select(TABLE, "soyl"), "Did you mean 'soil'"),
        (lambda: select(TABLE, "soil"), "soil holds text"),
        (lambda: select(TABLE, "qc", ["x", "X"]), "one to three columns"),
        (lambda: select(TABLE.assign(X=[1] + [np.nan] * 4), "qc"), "Fill those columns in"),
        (lambda: select(TABLE, "qc").layer(-8, -2), "No reading lies between -8 and -2"),
        (lambda: select(TABLE, "qc").section([(0, 0), (0, 1)], 5), "nearest is 100 away"),
        (lambda: uq.site.find_layers(select(TABLE, "qc"), 3), "too few levels"),
    ],
)
def test_a_bad_choice_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
