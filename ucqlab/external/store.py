"""Finished solves in an SQLite file, found again by their inputs.

A random field differs in its last digits from one thread count or batch size to the next, so an
exact key would miss. Each solve is indexed by a weighted sum of its inputs, and a solve whose sum
is near is then compared entry by entry.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from ucqlab.arguments import Floats

FORMAT = 1
_APPLICATION = int.from_bytes(b"ucql")
_DOUBLE = np.dtype("<f8")
_TABLES = (
    "CREATE TABLE solver (version TEXT NOT NULL, source TEXT NOT NULL)",
    "CREATE TABLE solves (setting TEXT NOT NULL, probe REAL, inputs BLOB NOT NULL,"
    " shape TEXT NOT NULL, response BLOB NOT NULL)",
    "CREATE INDEX lookup ON solves (setting, probe)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


def _tolerance(rows: Floats, others: Floats) -> Floats:
    """How far each entry may be from a stored one, and still be the same input.

    It is tiny beside both the entry and its spread between samples, so that neither a small
    value of a wide distribution nor a small change to a large value is taken for rounding.
    """
    spread = np.ptp(np.vstack([rows, others]), axis=0)
    return np.asarray(np.minimum(1e-8 * spread, 1e-5 * abs(rows)) + 1e-14 * abs(rows))


def _weights(width: int) -> Floats:
    return 1 + np.arange(width) * 0.6180339887498949 % 1


class Store:
    """The solves of one version of one function.

    A `setting` names all that a batch shares, and each row of `inputs` is one sample's numbers.
    """

    def __init__(self, path: Path, version: str, source: str) -> None:
        self.path, self.version, self.source = path.expanduser().resolve(), version, source
        with self.open():
            pass

    @contextmanager
    def open(self) -> Iterator[sqlite3.Connection]:
        """A connection to the file, which is made if new and refused if another solver's."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            connection = sqlite3.connect(self.path, timeout=60)
        except sqlite3.OperationalError as error:
            raise OSError(f"Cannot open the store {self.path}: {error}.") from None
        with closing(connection):
            try:
                with connection:
                    self._claim(connection)
                # A log survives a kill and a power cut without waiting on the disk at each solve.
                connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            except sqlite3.DatabaseError as error:
                raise ValueError(f"Cannot use {self.path} as a store: {error}.") from None
            yield connection

    def _claim(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _TABLES:
                connection.execute(statement)
        if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise ValueError(f"{self.path} is another program's database. Name a new file.")
        if (found := connection.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise ValueError(
                f"{self.path} has store format {found}, and this ucqlab reads {FORMAT}. Upgrade it."
            )
        row = connection.execute("SELECT version, source FROM solver").fetchone()
        if row == (self.version, self.source):
            return
        # Until a solve has finished there is nothing to protect, and a first bug can be mended.
        if not connection.execute("SELECT 1 FROM solves").fetchone():
            connection.execute("DELETE FROM solver")
            connection.execute("INSERT INTO solver VALUES (?, ?)", (self.version, self.source))
        elif row[0] != self.version:
            raise ValueError(
                f"{self.path} holds solves of version {row[0]!r}, not {self.version!r}. "
                "Name a new file for the new version."
            )
        else:
            raise ValueError(
                f"The function's source has changed since {self.path} was written, so its solves "
                "may be out of date. Name a new file, or restore the source: the file's table "
                "`solver` holds it."
            )


def find(connection: sqlite3.Connection, setting: str, inputs: Floats) -> dict[int, Floats]:
    """The stored responses to any of the `(n, width)` inputs, by row."""
    width = inputs.shape[1]
    some = connection.execute("SELECT inputs FROM solves WHERE setting = ? LIMIT 8", (setting,))
    others = np.frombuffer(b"".join(blob for (blob,) in some), _DOUBLE).reshape(-1, width)
    if not len(others):
        return {}
    tolerance = _tolerance(np.nan_to_num(inputs, posinf=0, neginf=0), others)
    probes, reach = inputs @ _weights(width), 2 * tolerance @ _weights(width)
    found = {}
    for row, (probe, margin) in enumerate(zip(probes.tolist(), reach.tolist(), strict=True)):
        for stored, shape, response in connection.execute(
            "SELECT inputs, shape, response FROM solves "
            "WHERE setting = ? AND probe BETWEEN ? AND ?",
            (setting, probe - margin, probe + margin),
        ):
            if (abs(np.frombuffer(stored, _DOUBLE) - inputs[row]) <= tolerance[row]).all():
                found[row] = np.frombuffer(response, _DOUBLE).reshape(json.loads(shape))
                break
    return found


def keep(
    connection: sqlite3.Connection, setting: str, solves: Iterable[tuple[Floats, Floats]]
) -> None:
    """Write pairs of (inputs, response) to the disk. Inputs that are not finite are left out."""
    with connection:
        connection.executemany(
            "INSERT INTO solves VALUES (?, ?, ?, ?, ?)",
            [
                (
                    setting,
                    float(inputs @ _weights(len(inputs))),
                    inputs.astype(_DOUBLE).tobytes(),
                    json.dumps(response.shape),
                    response.astype(_DOUBLE).tobytes(),
                )
                for inputs, response in solves
                if np.isfinite(inputs).all()
            ],
        )
