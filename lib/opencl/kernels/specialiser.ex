defmodule OpenCL.Kernels.Specialiser do
  @moduledoc false
  # Makes a kernel's IR for one set of argument types, and keeps it in the node's cache.

  alias OpenCL.Kernels.{Arithmetic, Builder, Helpers, Memory, Site, Tree, Typer, Value}

  # Compilers give up at 256.
  @deepest 240

  @typedoc "An `:element` is one of an array, and the leaves are numbered in order."
  @type signature ::
          {:array, :opencl_elixir.type(), rank :: non_neg_integer()}
          | {:element | :typed, :opencl_elixir.type()}
          | {:tuple, [signature()]}
          | :integer
          | :float
          | :boolean
  @typedoc "The bits that each index needs."
  @type range :: [pos_integer()]
  @typedoc "How it is called. A type is the one that its result must have."
  @type role ::
          {:for, range()}
          | {:reduce, range(), :opencl_elixir.type() | nil}
          | {:map, :opencl_elixir.type() | nil}
          | :filter
          | {:operator, :opencl_elixir.type()}
  @typedoc "Where a parameter's argument comes from."
  @type source ::
          {:read | :write | :read_write | :unused | :element | :boolean,
           leaf :: non_neg_integer()}
          | {:number, non_neg_integer(), term()}
          | {:size, non_neg_integer(), axis :: non_neg_integer()}
          | {:local, :opencl_elixir.type(), count :: pos_integer() | :group}
          | :fault
  @typedoc "The array functions take `body` in place of C, though their public types leave it out."
  @type t :: %{
          body: term(),
          parameters: [{String.t(), source()}],
          type: :opencl_elixir.type() | nil,
          groups?: boolean(),
          checks: [map()]
        }

  @doc "Only a vast range is told apart, so that sizes do not cause compiling."
  @spec range([non_neg_integer()]) :: range()
  def range(sizes), do: for(size <- sizes, do: if(size <= 0x10000000, do: 28, else: 40))

  @spec get(OpenCL.Kernels.t(), role(), [signature()], [signature()], boolean()) :: t()
  def get(kernel, role, arguments, captured, checked?) do
    helpers = Helpers.current(kernel.helpers)
    key = {__MODULE__, kernel.id, Helpers.version(helpers), role, arguments, captured, checked?}

    :opencl_elixir.cached(key, fn ->
      kernel.code
      |> :erlang.binary_to_term()
      |> Map.update!(:clauses, &Helpers.refresh(&1, helpers))
      |> make(role, arguments, captured, checked?)
    end)
  catch
    {:mistyped, site, why} ->
      raise OpenCL.Error,
        reason: :type_error,
        message: "#{Site.place(site)}: in #{Site.quoted(site)} of kernel #{kernel.name}, #{why}"
  end

  defp make(
         %{clauses: [{{_, site, patterns}, _, _} | _]} = definition,
         role,
         arguments,
         captured,
         checked?
       ) do
    types = types(arguments ++ captured) ++ List.wrap(stated(role))
    {leading, builder} = start(role, if(Enum.any?(types, &wide?/1), do: 64, else: 32), checked?)
    check_arity(definition, leading, arguments)
    doubles? = Enum.any?(Tree.nodes(definition.clauses), &match?({:type, _, {:f, 64}}, &1))
    builder = %{builder | exact_floats?: doubles? and builder.width == 32}

    hints = Enum.drop(patterns, length(leading)) ++ Enum.map(definition.captured, &{:bind, &1})

    {values, {parameters, _, builder}} =
      Enum.map_reduce(Enum.zip(arguments ++ captured, hints), {[], 0, builder}, &parameter/2)

    {given, free} = Enum.split(values, length(arguments))
    builder = %{builder | variables: Map.new(Enum.zip(definition.captured, free))}
    {value, builder} = Typer.clauses(builder, {:tuple, leading ++ given}, definition.clauses)

    used = used_types(arguments ++ captured, parameters, builder)
    {type, builder} = finish(role, value, used, last_site(definition.clauses, site), builder)

    bare =
      for {name, {:number, leaf, _}} <- parameters,
          Enum.at(leaves(arguments ++ captured), leaf) == :float,
          uniq: true,
          do: name

    statements =
      builder.statements
      |> Enum.reverse()
      |> Arithmetic.finish_comparisons(bare)
      |> :opencl_elixir.optimise()

    check_text(:opencl_elixir.print(statements), site)

    %{
      body:
        :opencl_elixir.code(
          statements,
          definition.name,
          {definition.site.file, definition.site.line}
        ),
      parameters: complete(Enum.reverse(parameters), statements, builder),
      type: type,
      groups?: :groups in builder.uses,
      checks: builder.checks
    }
  end

  defp leaves(signatures),
    do:
      Enum.flat_map(
        signatures,
        &with({:tuple, inner} <- &1, do: leaves(inner), else: (leaf -> [leaf]))
      )

  defp types(signatures), do: for(leaf <- leaves(signatures), is_tuple(leaf), do: elem(leaf, 1))

  # An array that is only measured has no say in the result's type, and a cast to s64 has.
  defp used_types(signatures, parameters, builder) do
    unread = for {name, {:array, leaf}} <- parameters, access(builder, name) == :unused, do: leaf
    read = for {leaf, index} <- Enum.with_index(leaves(signatures)), index not in unread, do: leaf
    types(read) ++ for {:type, {:s, 64} = type} <- builder.uses, do: type
  end

  defp check_text("", site),
    do: Site.mistyped!(site, "nothing is stored; write a result with `array[i] = value`")

  defp check_text(text, site) do
    steps =
      for <<character <- text>>, character in ~c"([{}])",
        do: if(character in ~c"([{", do: 1, else: -1)

    if Enum.any?(Enum.scan(steps, &+/2), &(&1 > @deepest)),
      do:
        Site.mistyped!(
          site,
          "expressions or clauses nest more than #{@deepest} deep; bind parts to variables, or use an array as a table"
        )
  end

  defp wide?(type), do: type in [{:f, 64}, {:c, 128}]

  defp stated({:reduce, _, type}), do: type
  defp stated({kind, type}) when kind in [:map, :operator], do: type
  defp stated(_), do: nil

  # The parameters that the template gives, by the names that it uses.
  defp start(role, width, checked?) do
    builder = %Builder{width: width, tag: if(match?({:operator, _}, role), do: "op", else: "")}
    {fault, builder} = if checked?, do: Builder.name(builder, :fault), else: {nil, builder}
    builder = %{builder | fault: fault}

    index =
      &Memory.index(
        Enum.zip_with(&1, ~w(i j k), fn bits, name ->
          Value.variable(Value.int(bits), name)
        end)
      )

    case role do
      {:for, range} ->
        {[index.(range)], %{builder | writes?: true, dimensions: length(range)}}

      {:reduce, range, _} ->
        {[index.(range)], %{builder | writes?: true}}

      {:operator, type} ->
        {Enum.map(~w(a b), &given(type, &1)), builder}

      _ ->
        {[], builder}
    end
  end

  defp check_arity(%{arity: arity} = definition, leading, arguments) do
    given = %{0 => "", 1 => "the index and ", 2 => "two operands and "}[length(leading)]

    if arity != length(leading) + length(arguments) do
      raise OpenCL.Error,
        reason: :invalid_argument,
        message:
          "#{Site.place(definition.site)}: kernel #{definition.name} has #{arity} parameters, " <>
            "but is given #{given}#{length(arguments)} arguments; " <>
            if(length(leading) == 1,
              do: "its first parameter is the index, and each other needs an argument",
              else: "it needs a parameter for each"
            )
    end
  end

  defp parameter({{:tuple, signatures}, hint}, state) do
    {values, state} =
      Enum.map_reduce(
        Enum.zip(signatures, Builder.hints(hint, length(signatures))),
        state,
        &parameter/2
      )

    {{:tuple, values}, state}
  end

  defp parameter({signature, hint}, {parameters, leaf, builder}) do
    {name, builder} = Builder.name(builder, Builder.word(hint))

    {value, own} =
      case signature do
        {:array, type, rank} ->
          sizes = for axis <- 0..(rank - 1)//1, do: {"#{name}_size#{axis}", {:size, leaf, axis}}
          values = for {size, _} <- sizes, do: Value.variable(Value.int(48), size)

          {{:array,
            %{name: name, type: type, sizes: values, space: :global, origin: {:leaf, leaf}}},
           [{name, {:array, leaf}} | sizes]}

        {:element, type} ->
          {given(type, name), [{name, {:element, leaf}}]}

        {:typed, type} ->
          {given(type, name), [{name, {:number, leaf, type}}]}

        :integer ->
          {given({:s, 64}, name), [{name, {:number, leaf, {:s, 64}}}]}

        :float when builder.exact_floats? ->
          {{:scalar, {:weak, 32}, {:cast, {:f, 32}, {:variable, {:f, 64}, name}}},
           [{name, {:number, leaf, {:f, 64}}} | parts(name, leaf)]}

        :float ->
          {Value.variable({:weak, builder.width}, name),
           [{name, {:number, leaf, {:f, builder.width}}} | parts(name, leaf)]}

        :boolean ->
          {{:scalar, :bool, {:cast, :bool, {:variable, {:u, 8}, name}}},
           [{name, {:boolean, leaf}}]}
      end

    {value, {Enum.reverse(own, parameters), leaf + 1, builder}}
  end

  defp given(type, name),
    do: Value.of_element(type, {:variable, :opencl_elixir.value_type(type), name})

  defp parts(name, leaf) do
    for part <- [:whole, :rest],
        sign <- [:s, :u],
        do: {Arithmetic.part_name(name, part, sign), {:number, leaf, {part, {sign, 64}}}}
  end

  defp last_site(clauses, default) do
    case List.last(clauses) do
      {_, _, {:block, _, [_ | _] = statements}} -> elem(List.last(statements), 1)
      {_, _, {:block, _, []}} -> default
      {_, _, body} -> elem(body, 1)
    end
  end

  defp finish({:for, _}, _, _, _, builder), do: {nil, builder}

  defp finish(:filter, value, _, site, builder),
    do:
      {nil,
       Builder.emit(builder, {:return, elem(Value.expect(value, [:boolean], site, site), 2)})}

  defp finish({:reduce, range, nil}, {:scalar, :bool, _} = count, types, site, builder),
    do: finish({:reduce, range, {:s, 64}}, count, types, site, builder)

  defp finish(role, value, types, site, builder) do
    type =
      stated(role) || result_type(value, if(match?({:map, _}, role), do: types, else: []), site)

    {type, Builder.emit(builder, {:return, Value.to_element(value, type, site)})}
  end

  # A map keeps the type of its arrays, where that is of the result's kind and not a narrow integer.
  defp result_type(value, types, site) do
    {integers, floats} = Enum.split_with(types, &:opencl_elixir.is_integral/1)

    case value do
      {:scalar, :bool, _} ->
        {:u, 8}

      {:scalar, :u64, _} ->
        {:u, 64}

      {:scalar, {:int, _}, _} when integers == [] ->
        {:s, 64}

      {:scalar, {:int, _}, _} ->
        with {_, bits} when bits < 32 <- Enum.reduce(integers, &:opencl_elixir.merge_types/2),
             do: {:s, 32}

      {:scalar, {_, width}, _} ->
        with {32, [{_, 16} = narrow]} <- {width, Enum.uniq(floats)},
             do: narrow,
             else: (_ -> {:f, width})

      {:tuple, [_, _] = parts} ->
        Enum.reduce(parts, {:c, 64}, &:opencl_elixir.merge_types(&2, result_type(&1, [], site)))

      _ ->
        Site.mistyped!(
          site,
          "the result must be a number, a boolean or {re, im}, but is #{Value.describe(value)}; end the kernel with one"
        )
    end
  end

  defp complete(parameters, statements, builder) do
    words = for {:variable, _, name} <- Tree.nodes(statements), into: MapSet.new(), do: name

    own =
      Enum.flat_map(parameters, fn
        {name, {:array, leaf}} -> [{name, {access(builder, name), leaf}}]
        {name, {:size, _, _}} = size -> if name in words, do: [size], else: []
        {name, {:number, _, {_, {_, _}}}} = part -> if name in words, do: [part], else: []
        other -> [other]
      end)

    locals = for {name, type, count} <- builder.locals, do: {name, {:local, type, count}}

    own ++ locals ++ if(builder.checks == [], do: [], else: [{builder.fault, :fault}])
  end

  defp access(builder, name) do
    case {{:read, name} in builder.uses, {:write, name} in builder.uses} do
      {true, true} -> :read_write
      {true, false} -> :read
      {false, true} -> :write
      {false, false} -> :unused
    end
  end
end
