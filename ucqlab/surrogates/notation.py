"""The thesis's notation for networks (section 5.4.1.5), read without evaluating anything.

network := ["{"] ["I" ","] layer {"," layer} ["}"]
layer   := ("D" "(" width "," activation ")" | "M" "(" width ["," activation] ")") ["^" number]
width   := factor {"*" factor | "/" number}, with at most one letter
factor  := number | "I" | "O" | "W"
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from typing import NoReturn

ACTIVATIONS = {"L": "linear", "S": "sigmoid", "T": "tanh", "R": "ReLU", "E": "ELU", "W": "swish"}
MOST_LAYERS = 1000
_MOST_CHARACTERS = 20_000
_LARGEST_NUMBER = 10**9
_TOKEN = re.compile(r"[0-9]+|\S")
_SPELLINGS = {"×": "*", "x": "*", "X": "*"}


@dataclass(frozen=True)
class Width:
    """A number of units: `factor` times the inputs ("I"), the outputs ("O") or one ("")."""

    factor: Fraction
    symbol: str = ""

    def units(self, inputs: int, outputs: int) -> int:
        """The count, rounded up."""
        return math.ceil(self.factor * {"I": inputs, "O": outputs, "": 1}[self.symbol])

    def __str__(self) -> str:
        above, below = self.factor.as_integer_ratio()
        product = (
            self.symbol if above == 1 and self.symbol else f"{above}*{self.symbol}".rstrip("*")
        )
        return product if below == 1 else f"{product}/{below}"


@dataclass(frozen=True)
class Layer:
    """A dense ("D") or long short-term memory ("M") layer, and the activation applied after it."""

    kind: str
    width: Width
    activation: str

    def __str__(self) -> str:
        plain_memory = self.kind == "M" and self.activation == "L"
        return (
            f"M({self.width})" if plain_memory else f"{self.kind}({self.width},{self.activation})"
        )


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = re.sub(r"\s", " ", text)
        self.tokens = [
            (_SPELLINGS.get(found[0], found[0].upper()), found.start())
            for found in _TOKEN.finditer(self.text)
        ] + [("", len(self.text.rstrip()))]
        self.index = 0

    @property
    def token(self) -> str:
        return self.tokens[self.index][0]

    def fail(self, problem: str) -> NoReturn:
        at = self.tokens[self.index][1]
        start = max(0, at - 50)
        raise ValueError(
            f"Cannot read the architecture at character {at + 1}: {problem}.\n"
            f"{self.text[start : at + 30]}\n{' ' * (at - start)}^"
        )

    def accept(self, token: str) -> bool:
        found = self.token == token
        self.index += found
        return found

    def expect(self, options: Collection[str], meaning: str) -> str:
        if self.token not in options:
            self.fail(f"expected {meaning}")
        self.index += 1
        return self.tokens[self.index - 1][0]

    def number(self, meaning: str, most: int = _LARGEST_NUMBER) -> int:
        token = self.token
        if not (token.isascii() and token.isdigit()):
            self.fail(f"expected {meaning}")
        if len(token) > 12 or not 1 <= int(token) <= most:
            self.fail(f"this number must be from 1 to {most:,}")
        self.index += 1
        return int(token)

    def width(self) -> Width:
        factor, symbol = Fraction(1), ""
        while True:
            if self.token in ("I", "O", "W") and not symbol:
                # The thesis's W is 10*O (section 5.4.3.2).
                factor, symbol = (factor * 10, "O") if self.token == "W" else (factor, self.token)
                self.index += 1
            else:
                factor *= self.number("a number" if symbol else "a width such as 64, I, O or 2*I")
            while self.accept("/"):
                factor /= self.number("a number to divide by")
            if max(factor.as_integer_ratio()) > _LARGEST_NUMBER:
                self.index -= 1
                self.fail(f"a width's factors must multiply to at most {_LARGEST_NUMBER:,}")
            if not self.accept("*"):
                return Width(factor if symbol else Fraction(math.ceil(factor)), symbol)

    def layer(self) -> Layer:
        kind = self.expect(["D", "M"], "a layer, D(width, activation) or M(width)")
        self.expect(["("], f'"(" after {kind}')
        width, activation = self.width(), "L"
        if kind == "D" or self.token == ",":
            self.expect([","], 'a comma and an activation, as in D(64,R), or "*" to multiply')
            names = ", ".join(f"{letter} ({name})" for letter, name in ACTIVATIONS.items())
            activation = self.expect(ACTIVATIONS, f"an activation: {names}")
        self.expect([")"], '")"')
        return Layer(kind, width, activation)

    def network(self) -> tuple[Layer, ...]:
        braced = self.accept("{")
        if self.accept("I"):
            self.expect([","], "a comma")
        layers: list[Layer] = []
        while not layers or self.accept(","):
            if len(layers) == MOST_LAYERS:
                self.fail(f"a network may have up to {MOST_LAYERS:,} layers")
            layer, room = self.layer(), MOST_LAYERS - len(layers)
            layers += [layer] * (self.number("a repeat count", room) if self.accept("^") else 1)
        if braced:
            self.expect(["}"], 'a comma or "}"')
        self.expect([""], "a comma between layers")
        return tuple(layers)


def parse(text: str) -> tuple[Layer, ...]:
    """The layers that `text` describes. A mistake raises a `ValueError` that points at it."""
    if not isinstance(text, str):
        raise TypeError(f'An architecture is text, such as "D(64,R), D(O,L)"; got {text!r}.')
    if len(text) > _MOST_CHARACTERS:
        raise ValueError(f"An architecture may have up to {_MOST_CHARACTERS:,} characters.")
    return _Reader(text).network()
