"""What the feature tables cost: to build, to store, to keep fresh, and to start using."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from functools import partial

import grid
import numpy as np
import psycopg
from grid import SMALL, Connection, run
from numpy.typing import NDArray
from questions import ask
from timing import heading, median_ms, row, seconds, seconds_and_megabytes

EVERY = slice(None)


def register(db: Connection) -> tuple[float, float]:
    return seconds_and_megabytes(db, lambda: run(db, "SELECT sonde.register('grid')"))


def building(db: Connection, taken: float, memory: float) -> None:
    index = seconds(lambda: run(db, "SELECT sonde.create_indexes('grid')"))
    run(db, "ANALYZE grid")
    sizes = "SELECT pg_table_size('grid'), pg_indexes_size('grid'), pg_total_relation_size('sonde.stored_windows')"
    table, indexes, features = (size / 2**20 for size in run(db, sizes)[0])
    heading("Building", "Seconds", "MB on disk", "Share of the table", "MB of memory")
    row("`register`", taken, features, f"{features / table:.1%}", memory)
    row("the expression index", index, indexes, f"{indexes / table:.1%}", "")


def writing(db: Connection, values: NDArray[np.float32]) -> None:
    def copies(days_each: int, form: str = "binary") -> list[list[bytes]]:
        starts = range(365, 365 + 1000, days_each)
        if form == "binary":
            return [list(grid.binary_rows(values, slice(start, start + days_each), EVERY)) for start in starts]
        days = f"time >= '{grid.DAYS[starts.start]}' AND time < '{grid.DAYS[starts.stop]}'"
        with db.cursor().copy(f"COPY (SELECT * FROM grid WHERE {days}) TO STDOUT (FORMAT csv)".encode()) as stream:
            return [[b"".join(map(bytes, stream))]]

    def load(statements: list[list[bytes]], form: str, table: str) -> None:
        for chunks in statements:
            grid.copy(db, table, chunks, form)

    def insert(table: str) -> None:
        for day, cell in np.ndindex(3, 2000):
            reading = [grid.DAYS[365 + day].item(), grid.LATITUDES[cell], grid.LONGITUDES[cell], 290.5]
            db.execute(f"INSERT INTO {table} VALUES (%s, %s, %s, %s)".encode(), reading, prepare=True)

    heading("Writing", "Unregistered, s", "Registered, s", "Times as long")
    ways: dict[str, Callable[[str], None]] = {
        "2 million rows, one COPY of CSV": partial(load, copies(1000, "csv"), "csv"),
        "2 million rows, one binary COPY": partial(load, copies(1000), "binary"),
        "2 million rows, a binary COPY a day": partial(load, copies(1), "binary"),
        "6,000 durable single-row inserts": insert,
    }
    for name, write in ways.items():
        times: dict[bool, list[float]] = {False: [], True: []}
        for is_registered in [False, True] * 3:
            grid.load(db, "written", values, slice(365), EVERY)
            run(db, "SELECT sonde.register('written')" if is_registered else "SELECT")
            run(db, "CHECKPOINT")
            times[is_registered].append(seconds(partial(write, "written")))
            run(db, "DROP TABLE written")
        plain, registered = (statistics.median(taken) for taken in times.values())
        row(name, plain, registered, registered / plain)


def growing(db: Connection, values: NDArray[np.float32]) -> None:
    question = f"mean maximum temperature in {SMALL.name} in 1992"
    heading(f"A mean over {len(SMALL.cells)} cells x 1 year", "A tenth, ms", "The whole table, ms", "Times as long")
    for name, days, cells in [("ten times the cells", EVERY, slice(200)), ("ten times the years", slice(1096), EVERY)]:
        grid.load(db, "tenth", values, days, cells)
        run(db, "SELECT sonde.register('tenth')")
        tenth, whole = (median_ms(partial(ask, db, question, source)) for source in ("tenth", "grid"))
        row(name, tenth, whole, whole / tenth)
        run(db, "DROP TABLE tenth")


def starting(db: Connection) -> None:
    question = f"mean maximum temperature in {grid.CANTON.name} in 2016"
    pairs = []
    for _ in range(15):
        with psycopg.connect(dbname=db.info.dbname, autocommit=True) as fresh:
            pairs.append([seconds(partial(ask, fresh, question)) * 1e3 for _ in range(2)])
    heading("On a new connection", "First question, ms", "Second, ms")
    row("mean, 65 cells x 1 year", *map(statistics.median, zip(*pairs, strict=True)))
