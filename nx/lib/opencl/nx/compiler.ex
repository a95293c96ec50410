defmodule OpenCL.Nx.Compiler do
  @moduledoc false
  # Traces a function once for each signature, and runs what that compiles to.

  alias Nx.Defn.Composite
  alias OpenCL.Nx.{Program, Tensor}

  @type run :: ([Nx.Tensor.t()] -> Nx.Container.t())

  @doc "`trace` gives the expression for `parameters`, and `key` is the user's function."
  @spec compile(
          term(),
          [Nx.Container.t()],
          (list() -> Nx.Container.t()),
          keyword(),
          Tensor.place()
        ) :: run()
  def compile(key, parameters, trace, options, place) do
    hooks = Keyword.get(options, :hooks, %{})
    names = Enum.sort(for {name, hook} <- hooks, hook, do: name)
    build = fn -> build(trace.(parameters), parameters, names, place) end

    compiled =
      if Keyword.get(options, :cache, true),
        do: current({key, Enum.map(parameters, &Tensor.templates/1), names}, key, place, build),
        else: build.()

    &run(compiled, &1, hooks, place)
  end

  @doc "Calls a function on tensors. `key` stands for it, and its code never changes."
  @spec call(term(), [Nx.Tensor.t()], (list() -> Nx.Container.t())) :: Nx.Container.t()
  def call(key, tensors, fun) do
    place = Tensor.place([], Tensor.place_of(tensors))
    templates = Enum.map(tensors, &Tensor.templates/1)
    trace = Nx.Defn.debug_expr(&fun.(Tuple.to_list(&1)))
    build = fn -> build(trace.(List.to_tuple(templates)), templates, [], place) end
    run(cached({key, templates}, place, build), tensors, %{}, place)
  end

  defp build(expressions, parameters, hooks, place) do
    inputs = Enum.map(Composite.flatten_list(parameters), &Tensor.output/1)
    program = Program.new(expressions, hooks)

    {Tensor.call(fn -> :opencl_tensor.compile(program, inputs, place) end),
     Tensor.templates(expressions)}
  end

  defp run({compiled, templates}, tensors, hooks, place) do
    inputs = Enum.map(tensors, &Tensor.unwrap/1)

    Tensor.fill(
      templates,
      Tensor.call(fn -> :opencl_tensor.run(compiled, inputs, hooks, place) end)
    )
  end

  defp cached(key, place, build),
    do: Tensor.call(fn -> :opencl_tensor.cached(key, place, build) end)

  # A function is the same term after a module that it calls is recompiled, so the versions of the
  # modules that may have taken part are checked too.
  defp current(signature, fun, place, build) do
    {modules, versions, compiled} =
      cached(signature, place, fn ->
        compiled = build.()
        modules = numerical_modules(fun)
        {modules, versions(modules), compiled}
      end)

    case versions(modules) do
      ^versions -> compiled
      newer -> current({signature, newer}, fun, place, build)
    end
  end

  defp numerical_modules(fun) do
    own = if is_function(fun), do: [elem(Function.info(fun, :module), 1)], else: []

    own ++
      Enum.filter(:erlang.loaded(), &(function_exported?(&1, :__info__, 1) and has_defn?(&1)))
  end

  defp has_defn?(module),
    do:
      Enum.any?(
        module.module_info(:exports),
        &match?("__defn:" <> _, Atom.to_string(elem(&1, 0)))
      )

  defp versions(modules),
    do: for(module <- modules, do: :erlang.module_loaded(module) && module.module_info(:md5))
end
