CARGO_FLAGS = --manifest-path native/Cargo.toml --locked
# With --jobs, cargo would look for a job server that it is not given.
unexport MAKEFLAGS MFLAGS

# Debian 12 packages neither Hex nor ExDoc. Without them, these commands run in the root of Debian 13.
WITH_HEX = $(shell mix help hex.build >/dev/null 2>&1 || echo scripts/toolchain rusticl)
WITH_EX_DOC = $(shell elixir -e 'ExDoc.version()' >/dev/null 2>&1 || echo scripts/toolchain rusticl)

.PHONY: demo test lint docs test-drivers test-hex test-valgrind dist bundle compare
.PHONY: test-half-1 test-half-2 test-rust test-install test-pocl test-intel test-rusticl test-card test-oclgrind
.PHONY: test-bundle test-build test-tools ci-tools toolchain rusticl

# Runs a kernel, checks its result, and measures the noops.
demo:
	@scripts/setup
	mix run examples/saxpy.exs
	mix run bench/noop.exs

test: test-half-1 test-half-2 test-rust test-install

# In halves, so that --jobs can run them side by side.
test-half-1 test-half-2: test-half-%: test-build
	MIX_TEST_PARTITION=$* mix test --warnings-as-errors --partitions 2

test-build: test-tools
	MIX_ENV=test mix compile --warnings-as-errors

test-rust: test-tools
	cargo test $(CARGO_FLAGS) --package opencl_core

test-install: test-tools
	scripts/check-install

lint: ci-tools
	cargo fmt --manifest-path native/Cargo.toml --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	scripts/rust-layers native/core/src native/nif/src
	mix format --check-formatted
	mix compile --force --warnings-as-errors
	escript scripts/layers.escript _build/dev/lib/cl/ebin
	scripts/dialyze

# The site in doc/. A warning or a broken link fails it.
docs:
	@scripts/setup
	MIX_ENV=prod $(WITH_EX_DOC) mix run --no-start scripts/docs.exs doc

# The same tests on the other drivers, and on the newest supported OTP and Elixir.
test-drivers: test-rusticl test-intel test-card test-pocl test-oclgrind

# For time's sake, only the tests of what differs between drivers, and the examples.
POCL_TESTS = buffer cache device event examples image include info launch program storage svm flow/devices

test-pocl: toolchain
	scripts/toolchain pocl mix test $(POCL_TESTS:%=test/%_test.exs)

test-intel: toolchain
	scripts/toolchain intel mix test --warnings-as-errors
	scripts/toolchain both mix test --only needs:two_platforms

test-rusticl: rusticl
	scripts/toolchain rusticl mix test --warnings-as-errors

test-card: test-build
	scripts/discrete-card mix test --warnings-as-errors

test-bundle: rusticl
	archive=$$(scripts/bundle tmp) && scripts/toolchain rusticl scripts/check-bundle "$$archive"

test-hex:
	@scripts/setup
	$(WITH_HEX) scripts/check-hex

test-oclgrind: ci-tools test-build
	scripts/oclgrind

test-valgrind: ci-tools
	scripts/valgrind

test-tools:
	@scripts/setup test

ci-tools: test-tools
	@scripts/setup ci

toolchain: ci-tools
	MIX_ENV=test scripts/toolchain pocl mix compile --warnings-as-errors

rusticl: ci-tools
	MIX_ENV=test scripts/toolchain rusticl mix compile --warnings-as-errors

# The check and the benchmarks with their VM, for a machine that has only a driver.
bundle:
	@scripts/setup
	scripts/bundle dist

# An archive with the NIF compiled for this system, and the source archives of both packages for Hex.
dist:
	escript native/build.escript
	escript scripts/precompiled.escript dist
	$(WITH_HEX) scripts/hex-build dist

# Our three APIs beside erlang-cl, PyOpenCL and C, on two drivers. It redraws the chart in the docs.
compare: ci-tools
	mkdir -p tmp && rm -f tmp/compare.csv
	scripts/toolchain --with pyopencl --system-otp pocl mix run bench/compare.exs --csv tmp/compare.csv
	scripts/toolchain --system-otp intel mix run bench/compare.exs --csv tmp/compare.csv
	mix run bench/chart.exs tmp/compare.csv docs/compare.svg
