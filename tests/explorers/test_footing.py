import math

from ucqlab.explorers.footing import FootingExplorer


def test_the_code_reproduces_the_count_on_show():
    explorer, names = FootingExplorer(length_x=math.inf, cov=0.4, threshold=100), {}
    exec(explorer.code(), names)
    estimate, summary = names["estimate"], explorer.view().summary
    assert summary.startswith(f"{estimate.failure_count:,} of {estimate.samples:,} soils")
    assert f"Another {estimate.invalid} had a negative modulus" in summary
