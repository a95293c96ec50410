defmodule OpenCL.Kernels.Definitions do
  @moduledoc false
  # Collects a module's kernels and helpers while it compiles, and puts each helper into its callers.

  alias OpenCL.Kernels.{Advice, Builtins, Helpers, Parser, Scope, Site, Tree}

  @attribute :opencl_definitions
  @integers Range.new(-(2 ** 63), 2 ** 64 - 1)

  @typedoc "`captured` are the ids of an anonymous function's free variables."
  @type t :: %{
          name: String.t(),
          site: Site.t(),
          arity: arity(),
          clauses: [Parser.clause()],
          captured: [Scope.id()]
        }

  @spec start(module()) :: :ok
  def start(module), do: Module.put_attribute(module, @attribute, %{})

  @doc "Adds a clause, and tells whether it is its function's first."
  @spec define(Macro.Env.t(), :kernel | :helper, Macro.t(), Macro.t()) ::
          {atom(), first? :: boolean()}
  def define(env, kind, head, blocks) do
    scope = Scope.new(env, false)

    body =
      with [do: body] <- blocks,
           do: body,
           else:
             (_ ->
                Site.unsupported!(
                  scope.site,
                  "expected one do block; a kernel cannot raise, so leave out rescue, catch and after"
                ))

    {name, arity, parameters} = split_head(head, scope.site)
    key = if kind == :kernel, do: {:kernel, name}, else: {:helper, {name, arity}}

    unless collecting?(env),
      do: Site.unsupported!(scope.site, "add `use OpenCL.Kernels` to define #{name}")

    if kind == :helper and Builtins.find(nil, name, arity),
      do:
        Site.unsupported!(
          scope.site,
          "#{name}/#{arity} is built into kernels; give the helper another name"
        )

    {clause, _} = Parser.clause(parameters, body, scope)
    warn_of_lost_values(clause, env)

    new = %{
      name: "#{inspect(env.module)}.#{name}",
      site: scope.site,
      arity: arity,
      clauses: [],
      captured: []
    }

    earlier = Map.get(all(env.module), key, new)

    if earlier.arity != arity,
      do:
        Site.unsupported!(
          scope.site,
          "the kernel #{name} has another arity above; give this one a name of its own"
        )

    put(env.module, key, %{earlier | clauses: earlier.clauses ++ [clause]})
    {name, earlier == new}
  end

  # `total = total + x` in a loop or a branch changes nothing outside, and Elixir would say so.
  defp warn_of_lost_values(tree, env) do
    nodes = Tree.nodes(tree)
    mentions = Enum.frequencies(nodes)

    for {:match, site, {:bind, {name, _} = id}, value} <- nodes,
        mentions[id] == 1 and
          Enum.any?(Tree.nodes(value), &match?({:variable, _, {^name, _}}, &1)) do
      advice = "return it from its branch, or carry it through its loop with reduce:"
      IO.warn(~s(the new value of "#{name}" is never used; #{advice}), %{env | line: site.line})
    end
  end

  defp split_head({:when, meta, [call, guard]}, site) do
    {name, arity, parameters} = split_head(call, site)
    {name, arity, [{:when, meta, parameters ++ [guard]}]}
  end

  defp split_head({name, _, context}, _) when is_atom(name) and is_atom(context),
    do: {name, 0, []}

  defp split_head({name, _, parameters}, _) when is_atom(name),
    do: {name, length(parameters), parameters}

  defp split_head(other, site),
    do: Site.unsupported!(site, "expected name(parameters), got `#{Macro.to_string(other)}`")

  @doc "The code that makes a kernel of an anonymous function."
  @spec anonymous(Macro.Env.t(), Macro.t()) :: Macro.t()
  def anonymous(env, function) do
    scope = Scope.new(env, true)
    heads = for {:->, _, [head, body]} <- clauses(function, scope.site), do: {head, body}

    {clauses, scope} =
      Enum.map_reduce(heads, scope, fn {head, body}, scope -> Parser.clause(head, body, scope) end)

    warn_of_lost_values(clauses, env)
    {ids, variables} = Enum.unzip(scope.captured)
    [{{:tuple, _, parameters}, _, _} | _] = clauses

    definition = %{
      name: "fn",
      site: scope.site,
      arity: length(parameters),
      clauses: clauses,
      captured: ids
    }

    # It may call helpers that are defined further down.
    kernel =
      if env.function && collecting?(env) do
        name = map_size(all(env.module))
        put(env.module, {:kernel, name}, definition)
        quote do: __opencl__({:kernel, unquote(name)})
      else
        Macro.escape(
          package(
            link(definition, env.module, if(collecting?(env), do: all(env.module), else: %{}), [])
          )
        )
      end

    quote do: OpenCL.Kernels.__capture__(unquote(kernel), unquote(variables))
  end

  defp clauses({:fn, _, clauses}, _), do: clauses

  defp clauses({:&, meta, [{:/, _, [{name, call_meta, none}, arity]}]}, site)
       when name != :& and is_integer(arity) and arity > 0 and (is_atom(none) or none == []),
       do: clauses({:&, meta, [{name, call_meta, Enum.map(1..arity, &{:&, [], [&1]})}]}, site)

  defp clauses({:&, meta, [body]}, site) when not is_integer(body) do
    {body, arity} =
      Macro.prewalk(body, 0, fn
        {:&, _, [n]}, arity when is_integer(n) -> {Macro.var(:"x#{n}", __MODULE__), max(n, arity)}
        other, arity -> {other, arity}
      end)

    if arity == 0,
      do: Site.unsupported!(site, "a kernel needs a parameter, as in kernel(&(&1 + 1))")

    [{:->, meta, [Enum.map(1..arity, &Macro.var(:"x#{&1}", __MODULE__)), body]}]
  end

  defp clauses(_, site),
    do:
      Site.unsupported!(
        site,
        "kernel/1 takes a function written in place, with fn or &, as in kernel(fn x -> x + 1 end); " <>
          "to share one, use defhelper"
      )

  defmacro __before_compile__(%{module: module}) do
    all = all(module)

    linked = for {key, definition} <- all, do: {key, link(definition, module, all, [key])}

    clauses =
      for {{kind, _} = key, definition} <- linked do
        value = if kind == :kernel, do: package(definition), else: Helpers.export(definition)
        quote do: def(__opencl__(unquote(Macro.escape(key))), do: unquote(Macro.escape(value)))
      end

    # Calls that are never made. They tell a worker which modules to ship with this one.
    calls =
      for {_, definition} <- linked,
          helper <- Helpers.called_by(definition),
          uniq: true,
          do: quote(do: unquote(Helpers.module(helper)).__opencl__(nil))

    quote do
      @doc false
      unquote_splicing(clauses)
      def __opencl__(:modules), do: unquote(calls)
      def __opencl__(_), do: nil
    end
  end

  # The tree travels as a binary, which is only opened to specialise it.
  defp package(definition) do
    code = :erlang.term_to_binary(definition, [:compressed])

    %{
      __struct__: OpenCL.Kernels,
      name: definition.name,
      id: :erlang.md5(code),
      code: code,
      helpers: Helpers.called_by(definition),
      captured: []
    }
  end

  defp link(definition, module, all, callers) do
    Parser.check_total(definition.clauses, definition.site)
    %{definition | clauses: Tree.map(definition.clauses, &resolve(&1, module, all, callers))}
  end

  defp resolve(
         {:helper, site, owner, {name, arity} = function, operands} = call,
         module,
         all,
         callers
       ) do
    case owner == nil and not is_map_key(all, {:helper, function}) and
           Builtins.find_yielding(name, arity) do
      {_, _} = builtin -> {:builtin, site, builtin, operands}
      _ -> inline(call, module, all, callers)
    end
  end

  defp resolve({kind, site, integer}, _, _, _)
       when kind in [:literal, :equals] and is_integer(integer) and integer not in @integers,
       do:
         Site.unsupported!(
           site,
           "#{Site.quoted(site)} does not fit in 64 bits; write it as a float"
         )

  defp resolve(other, _, _, _), do: other

  defp inline({:helper, site, owner, {name, arity} = function, operands}, module, all, callers) do
    key = {:helper, function}
    local? = owner in [nil, module]

    if local? and key in callers,
      do:
        Site.unsupported!(
          site,
          "#{name}/#{arity} calls itself; " <>
            "a kernel has for and while instead, as in `while n = start, n > 1 do div(n, 2) end`"
        )

    helper =
      if local?,
        do: all[key] && link(all[key], module, all, [key | callers]),
        else: remote(owner, key)

    if !helper and not local? and not Code.ensure_loaded?(owner),
      do:
        Site.unsupported!(
          site,
          "#{Exception.format_mfa(owner, name, arity)} is not compiled yet; " <>
            "if it is a helper in this script, put the kernel in a module's function"
        )

    unless helper, do: Site.unsupported!(site, Advice.uncallable(owner, name, arity))

    {:inline, site, if(local?, do: name, else: {owner, name}), helper.clauses, operands}
  end

  defp remote(module, key) do
    with {:module, _} <- Code.ensure_compiled(module),
         true <- function_exported?(module, :__opencl__, 1),
         {_, _, code} <- module.__opencl__(key),
         do: :erlang.binary_to_term(code),
         else: (_ -> nil)
  end

  defp collecting?(%{module: module}),
    do: module != nil and Module.open?(module) and Module.has_attribute?(module, @attribute)

  defp all(module), do: Module.get_attribute(module, @attribute)

  defp put(module, key, definition),
    do: Module.put_attribute(module, @attribute, Map.put(all(module), key, definition))
end
