defmodule Reference.ErlangTest do
  # Examples change the working directory, and the policy and the statistics of the whole node.
  use ExUnit.Case, async: false

  import ExUnit.CaptureIO

  alias Support.ErlangReference, as: Reference

  # An example that matches one of these needs that feature. The first match counts.
  needs = [
    pocl_cpu: ~r/opencl:tune\(/,
    spirv: ~r/kernel\.spv/,
    pipes: ~r/opencl_pipe:|create_pipe\(/,
    images: ~r/opencl_(image|sampler):|_image|create_sampler\(/,
    coarse_svm: ~r/svm => coarse/,
    sub_devices: ~r/\{equally, /,
    sub_groups: ~r/sub_group_info\(/
  ]

  setup_all do
    %{variables: Map.new(Reference.public_files(), &{&1, Reference.variables(&1)})}
  end

  setup context do
    {policy, home, folder} = {:opencl.policy(), File.cwd!(), Support.Case.scratch()}

    if context[:needs] == :spirv,
      do: File.write!(Path.join(folder, "kernel.spv"), Support.Case.spirv_module())

    File.cd!(folder)

    on_exit(fn ->
      File.cd!(home)
      :opencl.set_policy(policy)
    end)
  end

  for file <- Reference.public_files() do
    module = Reference.module(file)

    test "#{module} documents itself, its types and its functions, with examples" do
      assert Reference.faults(unquote(file)) == []
    end

    for %{kind: kind, name: name, arity: arity} = entry <- Reference.entries(file),
        {{code, result}, index} <- Enum.with_index(entry.blocks, 1),
        result != nil do
      subject = if kind == :module, do: module, else: "#{kind} #{module}:#{name}/#{arity}"

      with {feature, _} <- Enum.find(needs, fn {_, sign} -> code =~ sign end),
           do: @tag(needs: feature)

      if name == :clocks, do: @tag(needs: :clocks)

      test "example #{index} of #{subject} gives the result that it shows", context do
        variables = if unquote(kind == :module), do: [], else: context.variables[unquote(file)]
        assert_shows(unquote(code), unquote(result), variables)
      end
    end
  end

  defp assert_shows(code, result, variables) do
    {{value, _}, _printed} = with_io(fn -> Reference.evaluate(code, variables) end)

    assert Reference.shows?(result, value),
           "#{code}shows #{result}but gives #{:io_lib.format(~c"~tp", [value])}"
  end

  test "the reference has every module that is not private" do
    modules = Enum.map(Reference.public_files(), &Reference.module/1)
    assert [:opencl, :opencl_array, :cl, :cl10, :clu] -- modules == []
    refute :opencl_classic in modules
  end

  test "a result is compared exactly, but for patterns and a float's fifth decimal" do
    assert Reference.shows?("{ok, [2.7183]}", {:ok, [2.718281]})
    refute Reference.shows?("{ok, [2.7183]}", {:ok, [2.7181]})
    refute Reference.shows?("{ok, [1.0]}", {:ok, [1]})
    refute Reference.shows?("[1.0]", [1.0, 2.0])
    refute Reference.shows?("\#{}", %{a: 1})
    assert Reference.shows?("\#{a := 1}", %{a: 1, b: 2})
    refute Reference.shows?("{ok, _}", {:error, 1})
  end

  test "a missing doc or example is found" do
    File.write!("sample.erl", """
    %% @doc Has no example.
    -module(sample).
    -export([bare/0, plain/0, silent/0, other/0, alias/0, good/0]).
    -type t() :: ok.
    -spec bare() -> t().
    %% @doc Has no example.
    -spec plain() -> t().
    %% @doc Shows no result.
    %% ```
    %% sample:silent().
    %% '''
    -spec silent() -> t().
    %% @doc Calls another function.
    %% ```
    %% sample:good().
    %% %=> ok
    %% '''
    -spec other() -> t().
    %% @equiv opencl_classic:mode(true)
    -spec alias() -> t().
    %% @doc Is whole.
    %% ```
    %% sample:good().
    %% %=> ok
    %% '''
    -spec good() -> t().
    """)

    assert Reference.faults("sample.erl") == [
             "the module has no example",
             "bare/0 has no doc",
             "plain/0 has no example",
             "silent/0 has no example",
             "other/0 is not called by its example",
             "alias/0 is equivalent to a function that is not public",
             "t() has no doc"
           ]
  end
end
