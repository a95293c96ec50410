defmodule LayersTest do
  @moduledoc "The checks of layers, on small projects that break each of their rules."
  use ExUnit.Case, async: true

  # ExUnit's own folder is the same for suites that run side by side.
  setup do: %{tmp_dir: Support.Case.scratch()}

  # Each module is a path, with the modules that its one function calls.
  defp check(%{tmp_dir: root}, modules) do
    ebin = Path.join(root, "ebin")
    File.mkdir_p!(ebin)
    for {path, callees} <- modules, do: compile(Path.join(root, path), callees, ebin)
    System.cmd("escript", ["scripts/layers.escript", ebin, root], stderr_to_stdout: true)
  end

  defp compile(file, callees, ebin) do
    File.mkdir_p!(Path.dirname(file))

    if Path.extname(file) == ".erl" do
      calls = Enum.map_join(callees, ", ", &"#{&1}:f()")

      File.write!(
        file,
        "-module(#{Path.basename(file, ".erl")}). -export([f/0]). f() -> [#{calls}]."
      )

      {:ok, _} = :compile.file(to_charlist(file), [:debug_info, outdir: to_charlist(ebin)])
    else
      File.write!(
        file,
        "defmodule Api, do: def(f, do: [#{Enum.map_join(callees, ", ", &":#{&1}.f()")}])"
      )

      {_, 0} = System.cmd("elixirc", ["-pa", ebin, "-o", ebin, file])
    end
  end

  test "a folder of a crate may import only those after it", %{tmp_dir: root} do
    check = fn files ->
      File.rm_rf!(root)

      for {path, code} <-
            Map.merge(%{"high/mod.rs" => "use crate::low::a;", "low/mod.rs" => ""}, files) do
        File.mkdir_p!(Path.dirname(Path.join(root, path)))
        File.write!(Path.join(root, path), code)
      end

      File.write!(Path.join(root, "lib.rs"), "pub mod high;\n\nmod low;\n")
      System.cmd(Path.expand("scripts/rust-layers"), [root], stderr_to_stdout: true)
    end

    assert check.(%{"low/a.rs" => "// See crate::high.\nuse super::b;"}) == {"", 0}

    for {path, code, complaint} <- [
          {"low/a.rs", "fn f() { crate::high::g() }", "imports high"},
          {"low/a.rs", "use crate::{\n    Error,\n    high::g,\n};", "imports high"},
          {"low/a.rs", "use super::super::high;", "through super"},
          {"low/mod.rs", "use super::high;", "through super"},
          {"loose.rs", "", "not a folder"}
        ] do
      assert {output, 1} = check.(%{path => code})
      assert output =~ complaint
    end
  end

  test "calls down the order and within a folder pass", context do
    assert check(context, [
             {"src/runtime/low.erl", []},
             {"src/array/one.erl", ~w(low other)},
             {"src/array/other.erl", ~w(low)},
             {"src/public.erl", ~w(one)},
             {"src/elixir/opencl_elixir.erl", ~w(low)},
             {"lib/api.ex", ~w(public opencl_elixir)}
           ]) == {"The 6 modules call one way.\n", 0}
  end

  test "a call up the order fails", context do
    assert check(context, [{"src/host/low.erl", ~w(public)}, {"src/public.erl", []}]) ==
             {"low:f/0 calls public:f/0, but src is above src/host\n", 1}
  end

  test "a cycle within a folder fails", context do
    modules = for {from, to} <- [a: :b, b: :c, c: :a], do: {"src/array/#{from}.erl", [to]}
    assert check(context, modules) == {"a cycle of calls: a -> b -> c -> a\n", 1}
  end

  test "a folder that is not in the order fails", context do
    assert {"src/array/new is not in the order" <> _, 1} =
             check(context, [{"src/array/new/a.erl", []}])
  end

  test "a call from lib to a private module fails", context do
    assert check(context, [{"src/host/low.erl", []}, {"lib/api.ex", ~w(low)}]) ==
             {"Elixir.Api:f/0 calls low:f/0, but lib may call only public modules and opencl_elixir\n",
              1}
  end

  test "a module that has not been compiled fails, and is not passed over", context do
    File.mkdir_p!(Path.join(context.tmp_dir, "src"))
    File.write!(Path.join(context.tmp_dir, "src/unbuilt.erl"), "-module(unbuilt).")
    assert {"cannot read unbuilt; compile first" <> _, 2} = check(context, [{"src/a.erl", []}])
  end
end
