CARGO_FLAGS = --manifest-path native/Cargo.toml --locked

.PHONY: demo test lint test-drivers test-valgrind dist compare

# Runs a kernel, checks its result, and measures the noops.
demo:
	@scripts/setup
	mix run examples/saxpy.exs
	mix run bench/noop.exs

test:
	@scripts/setup test
	cargo test $(CARGO_FLAGS) --package opencl_core
	MIX_ENV=test mix do compile --warnings-as-errors + test --warnings-as-errors
	scripts/check-install

lint:
	@scripts/setup ci
	cargo fmt --manifest-path native/Cargo.toml --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	mix format --check-formatted
	mix compile --force --warnings-as-errors
	scripts/dialyze

# The same tests on the other drivers, and on the newest supported OTP and Elixir.
test-drivers:
	@scripts/setup ci
	scripts/toolchain pocl mix test --warnings-as-errors
	scripts/toolchain intel mix test
	scripts/toolchain both mix test --only needs:two_platforms
	scripts/oclgrind

test-valgrind:
	@scripts/setup ci
	scripts/valgrind

# The source archive for Hex, and one with the NIF compiled for this system.
dist:
	escript native/build.escript
	escript scripts/dist.escript dist

# Our three APIs beside erlang-cl, PyOpenCL and C, on two drivers. It redraws the chart in the docs.
compare:
	@scripts/setup ci
	mkdir -p tmp && rm -f tmp/compare.csv
	scripts/toolchain --with pyopencl --system-otp pocl mix run bench/compare.exs --csv tmp/compare.csv
	scripts/toolchain --system-otp intel mix run bench/compare.exs --csv tmp/compare.csv
	mix run bench/chart.exs tmp/compare.csv docs/compare.svg
