# Every target installs what it lacks. All but `check` use the release profile, so nothing is built twice.

export PATH := $(CURDIR)/.toolchain/bin:$(PATH)

BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto
DEMO := examples/eltwise.py
VIEW := examples/memory.py
# `make bench BENCH=name` runs tests/bench/name.py alone.
BENCH := *
# `make fuzz FUZZ=noc_trace SECONDS=600` runs one target of fuzz/, for longer.
FUZZ := $(basename $(notdir $(wildcard fuzz/targets/*.rs)))
SECONDS := 120

.PHONY: build demo view wheel check test test-peers test-device test-install bench fuzz lint commands venv

# With the examples, libraries get the features that they have under `cargo test`.
build:
	@tools/setup.sh build
	cargo build --release --workspace --bins --examples

demo: build
	target/release/ttlc --auto-profile $(DEMO)

view: build
	target/release/ttlc --auto-profile --perf-dump --report --serve $(VIEW)

# Under pip, maturin gives a wheel no manylinux tag unless it is asked to.
wheel: venv
	@tools/setup.sh build
	rm -rf target/wheels
	$(BIN)/pip wheel --no-deps --wheel-dir target/wheels . \
		--config-settings "build-args=--compatibility manylinux_2_28"

# The analyses alone, which need neither LLVM nor npm. `make check ONLY=joins` picks tests by name.
check:
	CC=cc AR=ar cargo --config 'target."cfg(target_os = \"linux\")".linker="cc"' \
		test --package ttl-formats --package ttl-analysis --lib --tests $(ONLY)

venv:
	@tools/setup.sh test

test: build venv
	cargo test --release --workspace
	$(PYTEST) tests/e2e tests/browser

test-peers: build venv
	@tools/setup.sh peers
	PYTHONPATH=tests $(BIN)/python -m harness.peers
	$(PYTEST) tests/peers

test-device: build venv
	@tools/setup.sh peers
	@PYTHONPATH=tests $(BIN)/python -m device $(if $(QUICK),--quick) $(if $(TTNN),--ttnn $(TTNN)) \
		$(if $(SFPI),--sfpi $(SFPI)) $(if $(CHIP),--chip $(CHIP)) $(if $(ONLY),--only '$(ONLY)')

test-install: wheel
	@tools/setup.sh peers
	$(BIN)/pytest -rP tests/install

bench: build venv
	@tools/setup.sh peers
	@status=0; for script in tests/bench/$(BENCH).py; do \
		echo "== $$script"; PYTHONPATH=tests $(BIN)/python $$script || status=1; \
	done; exit $$status

fuzz:
	@tools/setup.sh build
	fuzz/run.sh $(SECONDS) $(FUZZ)

# Writes docs/commands.md from the commands' help.
commands: build venv
	PYTHONPATH=tests $(BIN)/python -m harness.command_help

lint: build venv
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/targets/*.rs
	cargo clippy --release --workspace --all-targets -- --deny warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	target/release/examples/typescript viz/web/src/api/generated
	npm --prefix viz/web run lint
