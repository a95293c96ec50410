defmodule Reference.ElixirDocs do
  @moduledoc "The public Elixir modules of the application, and what their docs hold."

  def modules do
    for module <- Application.spec(:cl, :modules),
        String.starts_with?(to_string(module.module_info(:compile)[:source]), Path.expand("lib")),
        not function_exported?(module, :__impl__, 1),
        module_doc(module) != :hidden,
        do: module
  end

  def module_doc(module), do: text(elem(Code.fetch_docs(module), 4))

  @doc "Each entry of those kinds that is not hidden, with `\"\"` for a missing doc."
  def entries(kinds) do
    for module <- modules(),
        {{kind, name, arity}, _, signature, doc, meta} <- elem(Code.fetch_docs(module), 6),
        kind in kinds and doc != :hidden and name != :__struct__ do
      %{
        id: Exception.format_mfa(module, name, arity),
        module: module,
        name: name,
        signature: Enum.join(signature),
        doc: text(doc),
        group: meta[:group]
      }
    end
  end

  defp text(%{"en" => text}), do: text
  defp text(:hidden), do: :hidden
  defp text(_), do: ""
end

defmodule Reference.ElixirTest do
  use Support.Case

  import Reference.ElixirDocs

  alias OpenCL.{Array, Flow, Platform, Worker}

  # The tags of examples that need a feature or use files.
  module_tags = %{
    Image => [needs: :images],
    Pipe => [needs: :pipes],
    Sampler => [needs: :images]
  }

  function_tags = %{
    OpenCL => [{{:tune, 1}, needs: :pocl_cpu}],
    OpenCL.Kernel => [{{:sub_group_info, 4}, needs: :sub_groups}],
    Array => [{{:load, 2}, files: true}, {{:save, 2}, files: true}],
    Buffer => [{{:address, 1}, needs: :coarse_svm}],
    Device => [{{:partition, 2}, needs: :sub_devices}, {{:clocks, 1}, needs: :clocks}],
    Program => [{{:build_file, 3}, files: true}, {{:from_il, 3}, files: true, needs: :spirv}]
  }

  for module <- modules() do
    tagged = Map.get(function_tags, module, [])
    doctest module, except: Enum.map(tagged, &elem(&1, 0)), tags: Map.get(module_tags, module, [])
    for {function, tags} <- tagged, do: doctest(module, only: [function], tags: tags)
  end

  setup tags do
    if tags[:files] do
      {home, folder} = {File.cwd!(), scratch()}

      if tags[:needs] == :spirv,
        do: File.write!(Path.join(folder, "store_constant.spv"), spirv_module())

      File.cd!(folder)
      on_exit(fn -> File.cd!(home) end)
    end

    :ok
  end

  defp functions, do: entries([:function, :macro])

  # A twin that raises may refer to its plain twin for all the rest.
  defp plain_functions do
    Enum.reject(functions(), fn %{name: name, doc: doc} ->
      String.ends_with?("#{name}", "!") and doc =~ "`#{String.trim_trailing("#{name}", "!")}/"
    end)
  end

  defp opens_with_a_sentence?(doc) do
    [summary | _] = String.split(String.trim(doc), "\n\n")
    summary =~ ~r/\A[A-Z].*\.\z/s and not (summary =~ ~r/\.\s+[A-Z]/)
  end

  test "the public modules are found, and no others" do
    assert [OpenCL, Array, Flow.Token, Mix.Tasks.Opencl.Info] -- modules() == []
    refute OpenCL.Result in modules() or Support.Case in modules() or :opencl in modules()
    assert Enum.any?(plain_functions(), &(&1.id == "OpenCL.Kernels.defkernel/2"))
  end

  test "every module has a doc" do
    assert Enum.filter(modules(), &(module_doc(&1) == "")) == []
  end

  test "every function opens with a paragraph of one sentence" do
    assert for(%{id: id, doc: doc} <- functions(), not opens_with_a_sentence?(doc), do: id) == []
  end

  test "every function has an example that runs, but for one that few drivers could" do
    assert for(%{id: id, doc: doc} <- plain_functions(), not (doc =~ "iex> "), do: id) ==
             ["OpenCL.Program.built_in/2"]
  end

  test "every function with options lists them, or names a function that does" do
    listed = ~r/^## Options$|options\s+of\s+`[\w.]+\/\d`/m
    with_options = Enum.filter(plain_functions(), &(&1.signature =~ ~r/\boptions\b/))

    unlisted =
      for %{name: name} = f <- with_options, name != :__using__, not (f.doc =~ listed), do: f.id

    assert unlisted == []
  end

  test "every type is described, unless it is the struct that its module describes" do
    assert for(%{doc: ""} = type <- entries([:type]), type.name != :t, do: type.id) == []
  end

  test "a module that groups its functions leaves none out" do
    grouped = for %{group: group} = f <- functions(), group, uniq: true, do: f.module
    assert Array in grouped
    assert for(%{group: nil} = f <- functions(), f.module in grouped, do: f.id) == []
  end
end
