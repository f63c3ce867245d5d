"""Measures Sonde beside its peers, in one run, on the server that libpq's environment names."""

from __future__ import annotations

import argparse

import grid
import indices
import loading
import operators
import overhead
import planner
import psycopg
import questions
import scale
import upkeep

ON_THE_GRID = ["duckdb", "xclim", "starting", "index", "writing", "growing", "hook"]
PARTS = ["operators", "loading", "scale", *ON_THE_GRID]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    with psycopg.connect(autocommit=True) as admin:
        admin.execute("DROP DATABASE IF EXISTS sonde_bench")
        admin.execute("CREATE DATABASE sonde_bench")
    with psycopg.connect(dbname="sonde_bench", autocommit=True, prepare_threshold=None) as db:
        print(grid.run(db, "SELECT version()")[0][0])
        db.execute("CREATE EXTENSION sonde")
        if "operators" in parts:
            operators.against_peers(db)
        if "loading" in parts:
            loading.against_xarray(db)
        if "scale" in parts:
            scale.at_two_sizes(db)
        if not set(parts) & set(ON_THE_GRID):
            return
        values = grid.temperatures()
        # Plain SQL is what Sonde is compared with, so the feature tables must not answer it.
        db.execute("SET sonde.rewrite = off")
        grid.load(db, "grid", values, upkeep.EVERY, upkeep.EVERY)
        for box in (grid.SMALL, grid.CANTON, grid.COUNTRY):
            db.execute("SELECT sonde.add_place(%s, %s::jsonb)", [box.name, box.outline])
        db.execute("CHECKPOINT")
        taken, memory = upkeep.register(db)
        print(f"registered in {taken:.1f} s")
        if "duckdb" in parts:
            questions.against_duckdb(db, values)
        if "xclim" in parts:
            indices.against_xclim(db, values)
        if "starting" in parts:
            upkeep.starting(db)
        if "index" in parts:
            upkeep.building(db, taken, memory)
            questions.against_index(db)
        if "writing" in parts:
            upkeep.writing(db, values)
        if "growing" in parts:
            upkeep.growing(db, values)
        if "hook" in parts:
            planner.against_rewrites(db)
            overhead.on_own_server()


if __name__ == "__main__":
    main()
