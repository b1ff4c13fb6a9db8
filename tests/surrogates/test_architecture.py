import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ucqlab.surrogates import PRESETS, Architecture
from ucqlab.surrogates.network import Network

widths = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "2*", "3×"]),
    st.sampled_from(["I", "O", "W", "1", "7"]),
    st.sampled_from(["", "/2", "*2", "/3*2"]),
)
layers = st.builds(
    "{}{}".format,
    st.builds("D({},{})".format, widths, st.sampled_from("LSTREW"))
    | st.builds("M({})".format, widths),
    st.sampled_from(["", "^1", "^3"]),
)
networks = st.lists(layers, max_size=4).map(lambda hidden: ", ".join([*hidden, "D(O,L)"]))


@given(networks)
def test_it_prints_back_as_the_same_network(text):
    design = Architecture(text)
    assert Architecture(str(design)) == design
    assert str(Architecture(str(design))) == str(design)


@given(networks)
def test_case_spaces_and_the_thesis_braces_do_not_matter(text):
    loose = "{ I,\n" + text.lower().replace(",", " ,\t").replace("(", " (\xa0") + "}\n"
    assert Architecture(loose) == Architecture(text)


@given(networks, st.integers(1, 5), st.integers(1, 3))
def test_the_count_is_that_of_the_built_network(text, inputs, outputs):
    design = Architecture(text)
    built = Network(design, inputs, outputs, 2, "float32")
    trained = sum(each.numel() for each in built.parameters() if each.requires_grad)
    assert design.parameter_count(inputs, outputs) == trained


@given(networks, st.data())
def test_a_stray_character_is_pointed_at(text, data):
    at = data.draw(st.integers(0, len(text)))
    with pytest.raises(ValueError, match=f"character {at + 1}:") as caught:
        Architecture(text[:at] + "?" + text[at:])
    _, line, pointer = str(caught.value).split("\n")
    assert line[pointer.index("^")] == "?"


@settings(max_examples=300)
@given(st.text() | st.text("DM(),^*/IOWLR0129²٣ {}"))
def test_any_text_is_a_network_or_a_message(text):
    try:
        outcome = str(Architecture(text))
    except ValueError as error:
        outcome = str(error)
    assert outcome.startswith(("D(", "M(", "Cannot read the architecture"))


def test_the_widths_are_those_of_the_thesis():
    assert PRESETS["rectified"].architecture.widths(162, 81) == [
        162,
        162,
        162,
        81,
        81,
        324,
        324,
        81,
    ]
    assert PRESETS["tanh"].architecture.widths(243, 243) == [243, 243, 2430, 2430, 2430, 243]
    printed = Architecture("{I, D(I, L), M(I × 5), D(I × 5, E), M(I × 3), D(I, E), D(1, L)}")
    assert printed == PRESETS["lstm"].architecture
    assert printed.widths(243, 1) == [243, 243, 1215, 1215, 729, 243, 1]
    assert printed.narrowed(10).widths(243, 1) == [243, 25, 122, 122, 73, 25, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a layer"),
        ("D(64,Q)", r"R \(ReLU\)"),
        ("D(64)", "an activation"),
        ("D(2I,R)", '"\\*" to multiply'),
        ("D(64,R) D(O,L)", "comma between"),
        ("D(0,R)", "from 1"),
        ("D(I/0,R)", "from 1"),
        ("D(I*I,R)", "expected a number"),
        ("D(8,R)^999999999", "from 1 to 1,000"),
        ("D(" + "9" * 5000 + ",R)", "from 1"),
        ("D(99999*99999,R)", "multiply to at most"),
        ("D(8,R)," * 10**5, "characters"),
        ("D(len('abc'),R)", "expected a width"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        Architecture(text)


def test_the_last_layer_must_fit_the_outputs():
    with pytest.raises(ValueError, match=r"End the architecture with D\(O,L\)"):
        Architecture("D(8,R)").widths(3, 2)


def test_it_draws_itself():
    figure = Architecture("D(I,S), D(2*I,R)^2, M(5*I), D(O,L)").plot(10, 3)
    words = [text.get_text() for text in figure.axes[0].texts]
    assert words == ["input\n10", "sigmoid\n10", "ReLU\n20\n× 2", "LSTM\n50", "linear\n3"]


def test_designing_does_not_load_torch():
    code = (
        "import sys; from ucqlab.surrogates import PRESETS, density, draw_inputs;"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
