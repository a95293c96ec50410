defmodule OpenCL.Kernels.Parser do
  @moduledoc false
  # Turns Elixir into a small tree, at compile time, and refuses what a kernel cannot do.

  alias OpenCL.Kernels.{Advice, Builtins, Pattern, Scope, Site}

  @type clause :: {Pattern.t(), guard :: tree(), body :: tree()}
  @typedoc "Each node starts with its kind and its site. See the typer for their fields."
  @type tree :: tuple()

  @doc "One clause of a function, whose parameters are matched as a tuple."
  @spec clause([Macro.t()], Macro.t(), Scope.t()) :: {clause(), Scope.t()}
  def clause(head, body, scope) do
    {parameters, guard} = split_guard(head)
    guarded({:{}, [line: scope.site.line], parameters}, guard, body, scope)
  end

  @spec check_total([clause()], Site.t()) :: :ok
  def check_total(clauses, site) do
    unguarded = for {pattern, {:literal, _, true}, _} <- clauses, do: pattern
    booleans = for pattern <- unguarded, {:equals, _, value} <- [only(pattern)], do: value

    unless Enum.any?(unguarded, &Pattern.total?/1) or (true in booleans and false in booleans),
      do:
        Site.unsupported!(
          site,
          "add a last clause that always matches, such as `_ -> 0`, since a kernel cannot raise"
        )

    :ok
  end

  defp only({:tuple, _, [pattern]}), do: pattern
  defp only(pattern), do: pattern

  defp split_guard([{:when, _, parts}]), do: {Enum.drop(parts, -1), List.last(parts)}
  defp split_guard(parameters), do: {parameters, true}

  defp guarded(pattern, guard, body, scope) do
    Scope.nested(scope, fn scope ->
      {pattern, scope} = Pattern.parse(pattern, scope)
      {guard, scope} = operand(guard, scope)
      {body, scope} = parse(body, scope)
      {{pattern, guard, body}, scope}
    end)
  end

  defp parse(ast, scope), do: Scope.at(scope, ast, &form(Scope.expand_attribute(&1, ast), &1))

  defp branch(ast, scope), do: Scope.nested(scope, &parse(ast, &1))

  # Elixir hides what one operand binds from the next, and shows it afterwards.
  defp operand(ast, scope) do
    {tree, inner} = parse(ast, scope)

    # A macro's own temporaries are seen by no other operand.
    own? = fn {_, context} = key -> context == nil or is_map_key(scope.visible, key) end

    if Map.filter(inner.visible, &own?.(elem(&1, 0))) != scope.visible,
      do:
        Site.unsupported!(
          elem(tree, 1),
          "in a kernel, give #{Site.quoted(elem(tree, 1))} a line of its own"
        )

    {tree, inner}
  end

  defp operands(asts, scope), do: Enum.map_reduce(asts, scope, &operand/2)

  defp tree(scope, kind, fields), do: {List.to_tuple([kind, scope.site | fields]), scope}

  defp form(nil, scope), do: tree(scope, :nothing, [])
  defp form(:ok, scope), do: tree(scope, :nothing, [])

  defp form(literal, scope)
       when is_number(literal) or literal in ~w(true false nan infinity neg_infinity)a,
       do: tree(scope, :literal, [literal])

  defp form(name, scope) when is_atom(name), do: type(name, scope)

  defp form({kind, bits} = type, scope) when kind in [:s, :u, :f, :c] and is_integer(bits),
    do: type(type, scope)

  defp form({left, right}, scope), do: form({:{}, [], [left, right]}, scope)

  defp form({:{}, _, elements}, scope) do
    {elements, scope} = operands(elements, scope)
    tree(scope, :tuple, [elements])
  end

  defp form({name, _, context} = variable, scope) when is_atom(name) and is_atom(context) do
    {id, scope} = Scope.lookup(scope, variable)
    tree(scope, :variable, [id])
  end

  defp form({:__block__, _, statements}, scope) do
    {statements, scope} = Enum.map_reduce(statements, scope, &parse/2)
    with [only] <- statements, do: {only, scope}, else: (_ -> tree(scope, :block, [statements]))
  end

  defp form({:=, _, [{{:., _, [Access, :get]}, _, [array, index]}, value]}, scope) do
    {operands, scope} = operands([array, index, value], scope)
    tree(scope, :store, [operands])
  end

  defp form({:=, _, [pattern, value]}, scope) do
    {value, scope} = parse(value, scope)
    {pattern, scope} = Pattern.parse_total(pattern, scope)
    tree(scope, :match, [pattern, value])
  end

  defp form({{:., _, [Access, :get]}, _, [_, _] = operands}, scope) do
    {operands, scope} = operands(operands, scope)
    tree(scope, :load, [operands])
  end

  defp form({:|>, _, [left, {_, _, _} = right]}, scope), do: form(pipe(left, right, scope), scope)

  defp form({keyword, _, [condition, [{_, _} | _] = blocks]}, scope)
       when keyword in [:if, :unless] do
    if Keyword.keys(blocks) -- [:do, :else] != [], do: unsupported(scope)
    {condition, scope} = parse(condition, scope)
    {branches, scope} = Enum.map_reduce([blocks[:do], blocks[:else]], scope, &branch/2)
    tree(scope, :if, [condition | if(keyword == :if, do: branches, else: Enum.reverse(branches))])
  end

  defp form({:cond, _, [[do: [{:->, _, [[last], body]}]]]}, scope) do
    if last in [nil, false] or not is_atom(last),
      do: Site.unsupported!(scope.site, "end cond with `true ->`, since a kernel cannot raise")

    branch(body, scope)
  end

  defp form({:cond, meta, [[do: [{:->, _, [[condition], body]} | rest]]]}, scope) do
    Scope.nested(scope, fn outer ->
      {condition, scope} = parse(condition, outer)
      {body, scope} = branch(body, scope)
      {rest, scope} = form({:cond, meta, [[do: rest]]}, %{scope | visible: outer.visible})
      tree(scope, :if, [condition, body, rest])
    end)
  end

  defp form({:case, _, [subject, [do: clauses]]}, scope) do
    {subject, scope} = parse(subject, scope)
    {clauses, scope} = clauses(clauses, scope)
    tree(scope, :case, [subject, clauses])
  end

  defp form({operator, _, [left, right]}, scope) when operator in [:and, :&&, :or, :||] do
    {left, scope} = operand(left, scope)
    {right, scope} = branch(right, scope)
    tree(scope, if(operator in [:and, :&&], do: :and, else: :or), [left, right])
  end

  defp form({:in, _, [value, collection]}, scope) do
    {value, scope} = operand(value, scope)

    case Scope.expand_attribute(scope, collection) do
      list when is_list(list) ->
        with {list, scope} <- operands(list, scope), do: tree(scope, :among, [[value | list]])

      range ->
        with {range, scope} <- range(range, scope), do: tree(scope, :within, [[value | range]])
    end
  end

  defp form({:for, _, [{:<-, _, _} | _] = arguments}, scope) do
    {qualifiers, options} = Enum.split_while(arguments, &(not is_list(&1)))
    options = Enum.concat(options)

    unless Keyword.keyword?(options) and Keyword.keys(options) -- [:reduce] == [:do],
      do:
        Site.unsupported!(
          scope.site,
          "a kernel's for takes only reduce: and do; it makes no list, so store with x[j] = value"
        )

    {initial, scope} =
      if Keyword.has_key?(options, :reduce),
        do: operand(options[:reduce], scope),
        else: {nil, scope}

    Scope.nested(scope, &comprehension(qualifiers, initial, options[:do], &1))
  end

  defp form({:while, _, [{:=, _, [pattern, initial]}, condition, [do: body]]}, scope) do
    {initial, scope} = operand(initial, scope)

    Scope.nested(scope, fn scope ->
      {pattern, scope} = Pattern.parse_total(pattern, scope)
      {condition, scope} = operand(condition, scope)
      {body, scope} = parse(body, scope)
      tree(scope, :while, [pattern, initial, condition, body])
    end)
  end

  defp form({:while, _, _}, scope),
    do:
      Site.unsupported!(
        scope.site,
        "write it as `while state = initial, condition do next_state end`"
      )

  defp form({{:., _, [module, name]}, _, arguments} = ast, scope) when is_atom(name) do
    # Expanded outside a function, the alias makes this module depend on that one's code.
    case Macro.expand(module, %{scope.env | function: nil}) do
      module when is_atom(module) ->
        call(module, name, arguments, ast, scope)

      _ ->
        Site.unsupported!(
          scope.site,
          "a kernel cannot read #{Site.quoted(scope.site)}; bind it to a variable outside, and capture or pass that"
        )
    end
  end

  defp form({name, _, arguments} = ast, scope) when is_atom(name) do
    if Macro.special_form?(name, length(arguments)),
      do: unsupported(scope),
      else: call(nil, name, arguments, ast, scope)
  end

  defp form(_, scope), do: unsupported(scope)

  defp pipe(left, right, scope) do
    Macro.pipe(left, right, 0)
  rescue
    error in ArgumentError -> Site.unsupported!(scope.site, error.message)
  end

  defp type(term, scope) do
    case :opencl_elixir.catching(fn -> :opencl_elixir.parse_type(term) end) do
      {:error, _} -> unsupported(scope)
      type -> tree(scope, :type, [type])
    end
  end

  @spec unsupported(Scope.t()) :: no_return()
  defp unsupported(%{site: site}),
    do:
      Site.unsupported!(
        site,
        "#{Site.quoted(site)} is not supported in a kernel; #{Advice.form(site.code)}"
      )

  defp clauses([{:->, _, _} | _] = clauses, scope) do
    {clauses, scope} =
      Enum.map_reduce(clauses, scope, fn {:->, _, [head, body]}, scope ->
        case split_guard(head) do
          {[pattern], guard} -> guarded(pattern, guard, body, scope)
          _ -> unsupported(scope)
        end
      end)

    check_total(clauses, scope.site)
    {clauses, scope}
  end

  defp clauses(_, scope),
    do:
      Site.unsupported!(
        scope.site,
        "expected clauses, as in `pattern -> value`; with reduce:, write `total -> total + x[j]`"
      )

  # The first, the last, and the step if there is one.
  defp range(ast, scope) do
    case Scope.expand_attribute(scope, ast) do
      {:.., _, [_, _] = ends} ->
        operands(ends, scope)

      {:"..//", _, parts} ->
        operands(parts, scope)

      _ ->
        Site.unsupported!(
          scope.site,
          "expected a range written as first..last, got `#{Macro.to_string(ast)}`; " <>
            "for an array, write `for j <- 0..(size(x) - 1)//1` and read x[j]"
        )
    end
  end

  # `state` is the accumulator so far, or nil without reduce:.
  defp comprehension([{:<-, _, [pattern, range]} | rest], state, body, scope) do
    {range, scope} = range(range, scope)
    {pattern, scope} = Pattern.parse_total(pattern, scope)
    {id, scope} = Scope.fresh(scope, :acc)
    {body, scope} = comprehension(rest, state && {:variable, scope.site, id}, body, scope)
    tree(scope, :for, [pattern, range, state && {id, state}, body])
  end

  defp comprehension([filter | rest], state, body, scope) do
    {condition, scope} = parse(filter, scope)
    {body, scope} = comprehension(rest, state, body, scope)

    condition =
      if match?({:=, _, _}, filter), do: {:truthy, scope.site, condition}, else: condition

    tree(scope, :if, [condition, body, state || {:nothing, scope.site}])
  end

  defp comprehension([], nil, body, scope), do: parse(body, scope)

  defp comprehension([], state, body, scope),
    do: with({clauses, scope} <- clauses(body, scope), do: tree(scope, :case, [state, clauses]))

  defp call(module, name, arguments, ast, scope) do
    arity = length(arguments)
    if module == nil, do: use_import(ast, scope.env)

    case {Builtins.find(module, name, arity), arguments} do
      {{:atomic, _}, [{{:., _, [Access, :get]}, _, place} | values]} ->
        with {operands, scope} <- operands(place ++ values, scope),
             do: tree(scope, :atomic, [name, operands])

      {{:atomic, _}, _} ->
        Site.unsupported!(
          scope.site,
          "#{name} takes an element first, as in #{name}(counts[i], ...)"
        )

      {nil, _} ->
        helper_or_macro(module, name, arguments, ast, scope)

      {builtin, _} ->
        with {operands, scope} <- operands(arguments, scope),
             do: builtin(builtin, operands, scope)
    end
  end

  # The compiler never sees a kernel's body. Expanding the call tells it that the import is used.
  defp use_import({name, _, arguments} = call, env) do
    for {:function, _} <- Macro.Env.lookup_import(env, {name, length(arguments)}),
        do: Macro.expand_once(call, env)
  end

  defp helper_or_macro(module, name, arguments, ast, scope) do
    function = {name, length(arguments)}
    if module in [nil, Kernel] and function in Kernel.__info__(:macros), do: unsupported(scope)

    # Before its operands, whose ranges and functions are not the mistake.
    if Advice.library?(module),
      do: Site.unsupported!(scope.site, Advice.uncallable(module, name, length(arguments)))

    case Macro.expand_once(ast, scope.env) do
      ^ast ->
        with {operands, scope} <- operands(arguments, scope),
             do: tree(scope, :helper, [module, function, operands])

      expanded ->
        form(expanded, scope)
    end
  end

  defp builtin({module, name} = builtin, operands, scope) do
    numbers = for {:literal, _, number} when is_number(number) <- operands, do: number

    if Builtins.pure?(builtin) and length(numbers) == length(operands),
      do: tree(scope, :literal, [fold(module, name, numbers, scope.site)]),
      else: tree(scope, :builtin, [builtin, operands])
  end

  defp fold(module, name, numbers, site) do
    apply(module, name, numbers)
  rescue
    error ->
      Site.unsupported!(
        site,
        "#{Site.quoted(site)} always fails: #{Exception.message(error)}; " <>
          "for a value that is no number, write :nan or :infinity"
      )
  end
end
