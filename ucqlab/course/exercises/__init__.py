"""Checks for the lessons' exercises, one module a lesson.

A check takes the student's answer and returns `Feedback`. It never stops the notebook.
"""

import functools
import html
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

_HEADINGS = {
    "correct": ("Correct.", "#009E73"),
    "wrong": ("Not yet.", "#D55E00"),
    "unanswered": ("Not answered yet.", "#7F7F7F"),
}


@dataclass(frozen=True, repr=False)
class Feedback:
    """What a check says: a hint if the answer is wrong, and the point of it if right."""

    outcome: Literal["correct", "wrong", "unanswered"]
    message: str = ""

    def __repr__(self) -> str:
        return f"{_HEADINGS[self.outcome][0]} {self.message}".strip()

    def _repr_html_(self) -> str:
        heading, colour = _HEADINGS[self.outcome]
        return (
            f'<div style="border-left: 4px solid {colour}; padding: 4px 10px">'
            f"<b>{heading}</b> {html.escape(self.message)}</div>"
        )


class Unanswered(Exception):  # noqa: N818
    """The student has not written the answer yet."""


class Hint(Exception):  # noqa: N818
    """The answer is wrong, and this may help."""


def require(holds: Any, hint: str) -> None:
    """Give the hint unless this holds."""
    if not holds:
        raise Hint(hint)


def answered(answer: Any) -> Any:
    """Pass on an answer, or what a student's function returned, unless it is still None."""
    if answer is None or answer is Ellipsis:
        raise Unanswered
    return answer


def close(answer: ArrayLike, expected: ArrayLike, *, rel: float = 0, error: ArrayLike = 0) -> bool:
    """Whether an answer is within `rel` of the expected value, plus four standard `error`s."""
    given, wanted = np.squeeze(np.asarray(answered(answer), dtype=float)), np.squeeze(expected)
    require(given.shape == wanted.shape, f"Expected shape {wanted.shape}, and got {given.shape}.")
    return bool((abs(given - wanted) <= rel * abs(wanted) + 4 * np.asarray(error)).all())


def exercise(check: Callable[..., str]) -> Callable[..., Feedback]:
    """Make a check from a function that calls `require`, then returns the exercise's point."""

    @functools.wraps(check)
    def checked(*answers: Any) -> Feedback:
        try:
            return Feedback("correct", check(*map(answered, answers)))
        except Unanswered:
            return Feedback("unanswered")
        except Hint as hint:
            return Feedback("wrong", str(hint))
        except Exception as error:  # the student's own code, or an answer of the wrong kind
            return Feedback("wrong", f"Trying your answer gave {type(error).__name__}: {error}")

    return checked
