# What check-install and check-hex share: a scratch folder, and the checks of a project that depends on cl.

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export POCL_CACHE_DIR="$work/pocl" OPENCL_CACHE_DIR="$work/programs"
unset MIX_ENV MIX_BUILD_ROOT

# The first words of the comment on opencl_array, which the shells must show.
docs=$(sed -n '1s/^%% @doc \([^ ]* [^ ]* [^ ]*\) .*/\1/p' "$root/src/opencl_array.erl")
: "${docs:?}"

# Runs a command, and requires its output to contain some text.
expect() {
  text=$1
  shift
  output=$("$@" 2>&1) || true
  case $output in
    *"$text"*) echo "ok: $text" ;;
    *) printf '%s\nExpected "%s" from: %s\n' "$output" "$text" "$*" >&2; exit 1 ;;
  esac
}

# A second build has nothing to do.
expect_no_build() {
  output=$("$@" 2>&1)
  case $output in
    *"the NIF of cl"*) printf '%s\nThe crate was built again by: %s\n' "$output" "$*" >&2; exit 1 ;;
    *) echo "ok: nothing is built again" ;;
  esac
}

new_project() {
  cd "$work" && rm -rf "$1" release
  cp -R "$root/test/fixtures/$1" "$work"
  cd "$1"
}

check_mix() {
  result="[2, 4, 6] with policy auto, then 14"
  new_project mix_app
  mix deps.get >/dev/null
  expect "$1" mix compile
  expect_no_build mix deps.compile cl
  expect "$result" mix run -e "MixApp.run()"
  expect "$docs" sh -c 'echo "h :opencl_array" | iex -S mix'
  expect "opencl:" mix opencl.info
  expect "Release created" mix release
  mv _build/dev/rel/mix_app "$work/release"
  cd "$work" && rm -rf mix_app
  expect "$result" release/bin/mix_app eval "MixApp.run()"
}
