defmodule DocChunksTest do
  @moduledoc "The documentation chunks of the Erlang modules, and the script that makes them."
  use ExUnit.Case, async: true

  # Mix takes edoc off the code path.
  @edoc? :filelib.wildcard(~c"edoc-*", :code.lib_dir()) != []
  @needs_edoc [skip: not @edoc? and "this OTP has no edoc"]

  @public """
  %% @doc Greets people.
  -module(greeter).
  -export([hello/0, bye/0]).
  -include("bye.hrl").

  %% @doc Says hello.
  hello() -> local().

  %% @doc Is not exported.
  local() -> hello.
  """

  # A project with a public module, a header and a private module.
  setup do
    root = Support.Case.scratch()
    write(root, "scripts/doc-chunks.escript", File.read!("scripts/doc-chunks.escript"))
    write(root, "src/greeter.erl", @public)
    write(root, "src/bye.hrl", "%% @doc Says bye.\nbye() -> bye.\n")
    write(root, "src/deep/inner.erl", "%% @private\n-module(inner).\n")
    %{root: root}
  end

  defp write(root, path, text) do
    File.mkdir_p!(Path.dirname(Path.join(root, path)))
    File.write!(Path.join(root, path), text)
  end

  defp run(root, env \\ []) do
    arguments = ["scripts/doc-chunks.escript", "app"]
    assert {output, 0} = System.cmd("escript", arguments, cd: root, env: env)
    output
  end

  defp without_edoc, do: [{"ERL_AFLAGS", "-eval code:del_path(edoc)"}]

  defp chunk(root, module), do: Path.join(root, "app/doc/chunks/#{module}.chunk")
  defp docs(root, module), do: :erlang.binary_to_term(File.read!(chunk(root, module)))

  defp shown(root, function),
    do: to_string(:shell_docs.render(:greeter, function, docs(root, :greeter)))

  @tag @needs_edoc
  test "the build's public modules render in the shell, and the others are hidden" do
    for file <- Path.wildcard("src/**/*.erl") do
      module = String.to_atom(Path.basename(file, ".erl"))
      assert {:docs_v1, _, :erlang, _, text, _, entries} = docs = Code.fetch_docs(module)

      if Path.dirname(file) == "src" or module in [:cl, :clu, :cl10, :cl11, :cl12] do
        assert %{"en" => [_ | _]} = text
        functions = for {{:function, name, arity}, _, _, _, _} <- entries, do: {name, arity}
        assert functions -- module.module_info(:exports) == []
        assert [_ | _] = :shell_docs.render(module, docs)

        for {name, arity} <- functions,
            do: assert([_ | _] = :shell_docs.render(module, name, arity, docs))
      else
        assert {module, text} == {module, :hidden}
      end
    end
  end

  @tag @needs_edoc
  test "IEx shows a function with its options and example, and no markup" do
    help =
      "Application.ensure_all_started(:iex); import IEx.Helpers; h(:opencl_array.sum() / 2); h(:opencl.check() / 1)"

    assert {shown, 0} =
             System.cmd("elixir", ["-pa", Application.app_dir(:cl, "ebin"), "-e", help])

    assert shown =~ "opencl_array:sum(X)"
    assert shown =~ ~r/^ *Options:$/m
    refute shown =~ ~r/<pre>|sum\(Array,\s*\n/
  end

  @tag @needs_edoc
  test "each exported function has its own comment, also in a header", %{root: root} do
    assert run(root) == ""
    assert shown(root, :hello) =~ "Says hello."
    assert shown(root, :bye) =~ "Says bye."

    assert :shell_docs.render(:greeter, :local, docs(root, :greeter)) ==
             {:error, :function_missing}

    assert elem(docs(root, :inner), 4) == :hidden
  end

  @tag @needs_edoc
  test "a later run follows what has changed, and leaves the rest", %{root: root} do
    run(root)
    File.write!(chunk(root, :inner), "untouched")
    write(root, "src/greeter.erl", String.replace(@public, "Says hello", "Waves"))
    run(root)
    assert shown(root, :hello) =~ "Waves."
    assert File.read!(chunk(root, :inner)) == "untouched"

    write(root, "src/bye.hrl", "%% @doc Leaves.\nbye() -> bye.\n")
    File.rm!(Path.join(root, "src/deep/inner.erl"))
    run(root)
    assert shown(root, :bye) =~ "Leaves."
    refute File.exists?(chunk(root, :inner))
  end

  @tag @needs_edoc
  test "a comment that EDoc cannot read is named, and the build goes on", %{root: root} do
    write(root, "src/broken.erl", "%% @doc An `open quote.\n-module(broken).\n")
    assert run(root) =~ "EDoc could not read src/broken.erl"
    assert shown(root, :hello) =~ "Says hello."
  end

  test "the build's scripts do not claim a node name that ERL_FLAGS gives", %{root: root} do
    # No port is in this range, so a node that listens fails as it does when its name is taken.
    ports = "-kernel inet_dist_listen_min 2 inet_dist_listen_max 1"
    env = [{"ERL_FLAGS", "-name taken@127.0.0.1 -start_epmd false #{ports}"}]
    run(root, env)
    assert File.exists?(chunk(root, :inner))

    write(root, "native/build.escript", File.read!("native/build.escript"))
    write(root, "priv/native/opencl_nif.so", "precompiled")
    assert System.cmd("escript", ["native/build.escript"], cd: root, env: env) == {"", 0}
  end

  test "without edoc the build goes on, and says so once", %{root: root} do
    assert run(root, without_edoc()) =~ "erlang-edoc"
    refute File.exists?(chunk(root, :greeter))
    assert run(root, without_edoc()) == ""
  end

  test "without edoc, the chunks of the precompiled archive serve", %{root: root} do
    write(root, "chunks/greeter.chunk", "shipped")
    assert run(root, without_edoc()) == ""
    assert File.read!(chunk(root, :greeter)) == "shipped"
  end
end
