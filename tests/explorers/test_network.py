import asyncio
import re

import pytest

from ucqlab.explorers.network import NetworkExplorer


@pytest.fixture
def explorer():
    explorer = NetworkExplorer(samples=200, epochs=10)
    explorer.__panel__()
    return explorer


def test_runs_stay_for_comparison_and_the_code_repeats_the_last(explorer, capsys):
    asyncio.run(explorer.start())
    explorer.param.update(standardise=True, anneal=True)
    asyncio.run(explorer.start())
    second, first = re.findall(r"epoch 10 of 10: misses by ([\d.]+)%", explorer.summary.value)
    assert float(second) < float(first)
    assert [mark.label for mark in explorer.view().charts[2]] == ["solver", "run 1", "run 2"]
    exec(explorer.code(), {})
    assert f"misses by {second}%" in capsys.readouterr().out
    explorer.clear()
    assert len(explorer.view().charts[2]) == 1


def test_layers_can_be_assembled(explorer):
    explorer.add_layer("2*I", "R")
    assert explorer.architecture == "D(64,E)^2, D(2*I,R), D(O,L)"
    for _ in range(4):
        explorer.remove_layer()
    assert explorer.architecture == "D(O,L)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("D(64,<b>), D(O,L)", "D(64,&lt;b&gt;), D(O,L)<br>     ^"),
        ("M(8), D(O,L)", "dense layers"),
        ("D(9000,R)^2, D(O,L)", "this page trains up to"),
    ],
)
def test_a_bad_design_gets_a_message_whether_typed_or_trained(explorer, text, message):
    explorer.architecture = text
    assert message in explorer.summary.value
    asyncio.run(explorer.start())
    assert message in explorer.summary.value
