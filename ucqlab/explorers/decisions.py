"""Decisions: whether to investigate a site, and when to inspect and repair a girder."""

import math
from typing import Any

import numpy as np
import param

from ucqlab import decisions, plots
from ucqlab.explorers.base import Explorer, View
from ucqlab.plots import decisions as pictures

_FOUNDATIONS = {"footings": "orange", "a raft": "green", "piles": "purple"}
_PRIORS = np.linspace(0, 1, 51)
_TOLERANCES = {"100": 100.0, "300": 300.0, "1000": 1000.0, "3000": 3000.0, "∞": math.inf}


class InvestigationExplorer(Explorer):
    """The best foundation, and what a test of the ground is worth, for every prior belief."""

    title = "Is a site investigation worth its fee?"

    soft = param.Number(0.2, bounds=(0, 1), step=0.01, label="Prior chance of soft ground")
    damage = param.Integer(900, bounds=(0, 3000), step=50, label="Damage to footings (£k)")
    raft_damage = param.Integer(250, bounds=(0, 1000), step=10, label="Damage to a raft (£k)")
    piles = param.Integer(300, bounds=(100, 800), step=10, label="Cost of piles (£k)")
    detection = param.Number(0.85, bounds=(0.5, 1), step=0.01, label="P(says soft | soft)")
    false_alarm = param.Number(0.1, bounds=(0, 0.5), step=0.01, label="P(says soft | firm)")
    fee = param.Integer(20, bounds=(0, 150), label="Fee for the test (£k)")
    tolerance = param.Selector(default=math.inf, objects=_TOLERANCES, label="Risk tolerance (£k)")

    def _tables(self) -> tuple[list[list[float]], list[list[float]]]:
        costs = [[100, 100 + self.damage], [180, 180 + self.raft_damage], [self.piles] * 2]
        return costs, [[round(1 - p, 9), round(p, 9)] for p in (self.false_alarm, self.detection)]

    def view(self) -> View:
        costs, test = self._tables()
        *swept, now = (
            decisions.Decision([1 - p, p], costs, self.tolerance) for p in [*_PRIORS, self.soft]
        )
        names, worth = list(_FOUNDATIONS), now.value_of_information(test)
        if_firm, if_soft = (names[each] for each in now.best_after(test))
        advice = (
            f"Buy it, then build {if_firm} if it says firm and {if_soft} if it says soft."
            if worth > self.fee
            else "Do not buy it."
        )
        summary = (
            f"With no test, build {names[now.best]}, at a sure cost of "
            f"£{now.sure_costs.min():.0f}k. The test is worth £{worth:.1f}k, and a perfect one "
            f"£{now.value_of_information():.1f}k. {advice}"
        )
        sure = np.transpose([each.sure_costs for each in swept])
        perfect = [each.value_of_information() for each in swept]
        choices = plots.chart(
            *[
                plots.line(_PRIORS, line, name, colour=colour)
                for line, (name, colour) in zip(sure, _FOUNDATIONS.items(), strict=True)
            ],
            plots.rule(x=self.soft),
            x="Chance of soft ground",
            y="Sure cost (£k)",
            title="The lowest line is the best choice",
            ylim=(0, 2 * sure.min(axis=0).max()),
            legend="bottom_right",
        )
        values = plots.chart(
            plots.line(_PRIORS, perfect, "perfect information", colour="exact"),
            plots.line(_PRIORS, [each.value_of_information(test) for each in swept], "the test"),
            plots.line([0, 1], [self.fee] * 2, "its fee", colour="red", dash="dotted"),
            plots.rule(x=self.soft),
            x="Chance of soft ground",
            y="Value (£k)",
            title="What information is worth",
            ylim=(0, 1.4 * max(*perfect, self.fee, 1)),
        )
        return View([choices, values], summary)

    def code(self) -> str:
        costs, test = self._tables()
        averse = f", risk_tolerance={self.tolerance:g}" * (self.tolerance < math.inf)
        return f"""\
from ucqlab.decisions import Decision

costs = {costs}  # footings, raft, piles; on firm and soft ground
decision = Decision([{1 - self.soft:g}, {self.soft:g}], costs{averse})
print(decision.sure_costs, decision.value_of_information({test}))"""


class MaintenanceExplorer(Explorer):
    """The best policy for a girder, beside the one learned by trial."""

    title = "Inspect, repair or wait?"

    failure = param.Integer(500, bounds=(100, 3000), step=50, label="Cost of a failure (£k)")
    repair = param.Integer(60, bounds=(10, 300), step=5, label="Cost of a repair (£k)")
    inspection = param.Integer(3, bounds=(1, 40), label="Cost of an inspection (£k)")
    discount = param.Number(0.95, bounds=(0.7, 0.99), step=0.01, label="Discount factor")
    years = param.Selector(
        default=10**5, objects=[10**k for k in range(2, 7)], label="Years of trial"
    )

    def _costs(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("inspection", "repair", "failure", "discount")
        }

    def view(self) -> View:
        process = decisions.inspection_and_repair(**self._costs())
        best, learned = process.plan(), decisions.q_learning(process, self.years, rng=0)
        return View(
            [
                pictures.policy(best.policy, "Planned, from the rules"),
                pictures.policy(learned.policy, f"Learned in {self.years:,} years of trial"),
            ],
            f"A new girder's discounted lifetime cost is £{best.cost_to_go[0]:.1f}k under the "
            f"planned policy, and £{process.cost_of(learned.policy)[0]:.1f}k under the other.",
        )

    def code(self) -> str:
        settings = ", ".join(f"{name}={value:g}" for name, value in self._costs().items())
        return f"""\
from ucqlab import decisions

process = decisions.inspection_and_repair({settings})
for plan in (process.plan(), decisions.q_learning(process, {self.years}, rng=0)):
    print(plan.policy.reshape(3, -1), process.cost_of(plan.policy)[0])"""
