defmodule OpenCL.Kernels.Scope do
  @moduledoc false
  # Elixir's scoping rules, while parsing. Every binding gets an id of its own, so later stages need none.

  alias OpenCL.Kernels.Site

  defstruct [:env, :site, captures?: false, visible: %{}, captured: [], count: 0]

  @type id :: {atom(), non_neg_integer()}
  @type t :: %__MODULE__{
          env: Macro.Env.t(),
          site: Site.t(),
          captures?: boolean(),
          visible: %{term() => id()},
          captured: [{id(), Macro.t()}],
          count: non_neg_integer()
        }

  @spec new(Macro.Env.t(), boolean()) :: t()
  def new(env, captures?),
    do: %__MODULE__{env: env, captures?: captures?, site: %Site{file: env.file, line: env.line}}

  @spec fresh(t(), atom()) :: {id(), t()}
  def fresh(scope, name), do: {{name, scope.count}, %{scope | count: scope.count + 1}}

  @spec bind(t(), Macro.t()) :: {id(), t()}
  def bind(scope, {name, _, _} = variable) do
    {id, scope} = fresh(scope, name)
    {id, put_in(scope.visible[key(variable)], id)}
  end

  @spec lookup(t(), Macro.t()) :: {id(), t()}
  def lookup(scope, {name, _, _} = variable) do
    key = key(variable)
    earlier = for {id, captured} <- scope.captured, key(captured) == key, do: id

    cond do
      id = scope.visible[key] || List.first(earlier) ->
        {id, scope}

      scope.captures? and Macro.Env.has_var?(scope.env, key) ->
        {id, scope} = fresh(scope, name)
        {id, %{scope | captured: scope.captured ++ [{id, variable}]}}

      true ->
        Site.unsupported!(
          scope.site,
          ~s(undefined variable "#{name}"; #{where_to_bind(scope, name)})
        )
    end
  end

  defp where_to_bind(scope, name) do
    outside =
      if scope.captures?,
        do: "bind it before the kernel",
        else: "make it a parameter or a module attribute"

    "#{outside}. What a branch or a loop binds stays inside it, so write `#{name} = if ...` or use reduce:"
  end

  @spec key(Macro.t()) :: {atom(), term()}
  def key({name, meta, context}), do: {name, meta[:counter] || context}

  @doc "What `fun` binds is gone afterwards."
  @spec nested(t(), (t() -> {result, t()})) :: {result, t()} when result: term()
  def nested(scope, fun) do
    {result, inner} = fun.(scope)
    {result, %{inner | visible: scope.visible}}
  end

  @doc "Calls `fun` with the site of `ast`."
  @spec at(t(), Macro.t(), (t() -> {result, t()})) :: {result, t()} when result: term()
  def at(scope, ast, fun) do
    {result, inner} = fun.(%{scope | site: Site.new(ast, scope.site)})
    {result, %{inner | site: scope.site}}
  end

  @doc "The value of a module attribute as code. Anything else is left as it is."
  @spec expand_attribute(t(), Macro.t()) :: Macro.t()
  def expand_attribute(%{env: %{module: module}} = scope, {:@, _, [{name, _, context}]})
      when is_atom(context) do
    unless module && Module.open?(module) && Module.has_attribute?(module, name),
      do:
        Site.unsupported!(
          scope.site,
          "undefined module attribute @#{name}; set it above the kernel"
        )

    case Module.get_attribute(module, name) do
      %Range{first: first, last: last, step: step} -> {:"..//", [], [first, last, step]}
      value -> Macro.escape(value)
    end
  rescue
    ArgumentError ->
      Site.unsupported!(
        scope.site,
        "a kernel cannot use the value of @#{name}; make it a number, a range or a tuple"
      )
  end

  def expand_attribute(_scope, ast), do: ast
end
