# All targets honour PG_CONFIG. Without it they use the PostgreSQL on the PATH, or else the newest that is installed.
export PG_CONFIG
# Passed on as it was typed: a question may hold quotes and dollar signs.
unexport Q
export SONDE_QUESTION := $(value Q)

# Only the tests need PostGIS, and the tools that write NetCDF and GRIB.
export SONDE_NEEDS_POSTGIS := $(filter test,$(MAKECMDGOALS))
export SONDE_NEEDS_TEST_TOOLS := $(SONDE_NEEDS_POSTGIS)
# The demo runs without the loader and its libraries.
export SONDE_NEEDS_LOADER := $(filter test install bench lint loader deb,$(MAKECMDGOALS))
# Where `make install` puts sonde-load.
export BINDIR ?= /usr/local/bin

.PHONY: demo test install bench real-model fuzz lint setup package loader deb

demo: package
	@scripts/with-cluster demo/run

test: package
	scripts/with-postgres cargo test --profile quick --locked --workspace --exclude sonde --no-run
	scripts/with-cluster scripts/with-postgres cargo test --profile quick --locked --workspace --exclude sonde --no-fail-fast

install: package loader
	scripts/install

deb: package loader
	scripts/deb

bench: package loader
	scripts/with-python true
	scripts/with-cluster scripts/with-python python bench/run.py $(ONLY)

real-model: package
	scripts/with-llama scripts/with-cluster scripts/with-python python bench/real_model.py

fuzz:
	scripts/fuzz $(ONLY)

lint: setup
	cargo fmt --all --check
	scripts/with-postgres sh -c 'cargo clippy --release --locked --workspace --all-targets --no-default-features --features "sonde/pg$$PG_MAJOR sonde-fuzz/libfuzzer" -- -D warnings'
	scripts/with-python ruff check .
	scripts/with-python ruff format --check .
	scripts/with-python mypy

setup:
	@scripts/setup

package: setup
	@scripts/with-postgres scripts/package

loader: setup
	@scripts/with-postgres cargo build --release --locked -p sonde-load
