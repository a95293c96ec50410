defmodule OpenCL.Kernels.Launch do
  @moduledoc false
  # The array functions that take code. An Elixir kernel becomes IR here, and C passes through.

  alias OpenCL.{Array, Kernels, Result}
  alias OpenCL.Kernels.{Call, Specialiser}

  @spec parallel_for(term(), term(), term(), term()) :: :ok
  def parallel_for(range, body, arguments, options) do
    run(
      [body],
      options,
      fn -> :opencl.parallel_for(range, body, arguments, options) end,
      fn options ->
        call = for_call(body, range, arguments, options)
        {[call], :opencl.parallel_for(range, call.code.body, call.arguments, plain(options))}
      end
    )
  end

  @doc "While tracing, the arguments as the kernel leaves them. It writes copies, not the arrays."
  @spec traced_for(term(), Kernels.t(), [term()], keyword()) :: [term()]
  def traced_for(range, kernel, arguments, options) do
    Result.throwing(fn ->
      {code, _} =
        Call.specialise(kernel, {:for, bounds(range)}, arguments, Call.checked?(options))

      written =
        for {_, {access, leaf}} when access in [:write, :read_write] <- code.parameters, do: leaf

      if Enum.any?(arguments, &is_tuple/1) or Enum.any?(written, &(&1 >= length(arguments))),
        do:
          :opencl_elixir.fail(
            :untraceable,
            "kernel ~ts must be given what it writes, and no tuples",
            [kernel.name]
          )

      change = fn all, fun -> Enum.reduce(written, all, &List.update_at(&2, &1, fun)) end
      copies = change.(arguments, &:opencl_elixir.private_copy/1)
      call = for_call(kernel, range, copies, options)
      node = :opencl_elixir.traced_for(range, call.code.body, call.arguments, plain(options))
      Call.verify!(call, node)
      change.(copies, &:opencl_elixir.copy_after(&1, node))
    end)
  end

  defp for_call(kernel, range, arguments, options) do
    call = Call.new(kernel, {:for, bounds(range)}, arguments, options)

    if call.code.groups? and options[:group_size] == nil,
      do:
        :opencl_elixir.fail(
          :invalid_argument,
          "kernel ~ts uses work-groups, so it needs the option :group_size",
          [kernel.name]
        )

    call
  end

  @spec parallel_reduce(term(), term(), term(), term()) :: Array.value() | Array.t()
  def parallel_reduce(range, body, arguments, options) do
    operator = operator_in(options)

    run(
      [body, code_of(operator)],
      options,
      fn -> :opencl.parallel_reduce(range, body, arguments, options) end,
      fn options ->
        {calls, text, named, type} =
          if is_struct(body, Kernels) do
            call =
              Call.new(
                body,
                {:reduce, bounds(range), stated_type(options)},
                arguments,
                options
              )

            {[call], call.code.body, call.arguments, call.code.type}
          else
            {[], body, pairs(arguments),
             stated_type(options) ||
               :opencl_elixir.body_type(range, body, arguments, operator, plain(options))}
          end

        beside = first_array(named)
        {more, operator, extras, options} = operator(operator || :sum, type, beside, options)

        {calls ++ more,
         :opencl.parallel_reduce(
           range,
           text,
           named ++ extras,
           [operator: operator] ++ plain(options)
         )}
      end
    )
  end

  @doc "`function` is `:map`, `:filter` or `:partition`."
  @spec elementwise(atom(), term(), term(), term()) :: Array.t() | {Array.t(), Array.t()}
  def elementwise(function, inputs, code, options) do
    run(
      [code],
      options,
      fn -> apply(:opencl_array, function, [inputs, code, options]) end,
      fn options ->
        call =
          Call.new(
            code,
            if(function == :map, do: {:map, stated_type(options)}, else: :filter),
            positional(inputs),
            options
          )

        options = if function == :map, do: [type: call.code.type] ++ options, else: options

        {[call],
         apply(:opencl_array, function, [
           call.elements,
           call.code.body,
           with_extras(options, call.arguments)
         ])}
      end
    )
  end

  @spec map_reduce(term(), term(), term(), term()) :: Array.value() | Array.t()
  def map_reduce(inputs, code, operator, options) do
    run(
      [code, code_of(operator)],
      options,
      fn -> :opencl_array.map_reduce(inputs, code, operator, options) end,
      fn options ->
        {calls, text, named, type} =
          if is_struct(code, Kernels) do
            call =
              Call.new(
                code,
                {:map, stated_type(options) || total_type(code, inputs, operator)},
                positional(inputs),
                options
              )

            {[call], call.code.body, call.elements, call.code.type}
          else
            {[], code, pairs(inputs),
             stated_type(options) ||
               :opencl_elixir.body_type(inputs, code, operator, plain(options))}
          end

        beside = first_array(named)
        {more, operator, extras, options} = operator(operator, type, beside, options)
        options = with_extras(options, Enum.flat_map(calls, & &1.arguments) ++ extras)
        {calls ++ more, :opencl_array.map_reduce(named, text, operator, options)}
      end
    )
  end

  @doc "`function` is `:reduce` or `:scan`."
  @spec combine(atom(), term(), term(), term()) :: Array.value() | Array.t()
  def combine(function, array, operator, options),
    do: with_operator(array, operator, options, &apply(:opencl_array, function, [array, &1, &2]))

  @spec windows(term(), term(), term(), term()) :: Array.t()
  def windows(array, window, operator, options),
    do:
      with_operator(array, operator, options, &:opencl_array.window_reduce(array, window, &1, &2))

  @spec scatter(term(), term(), term(), term()) :: Array.t()
  def scatter(array, indices, values, options) do
    case operator_in(options) do
      {code, _} = operator when is_struct(code) or is_function(code) ->
        with_operator(array, operator, options, fn operator, options ->
          :opencl_array.scatter(
            array,
            indices,
            values,
            [operator: operator] ++ Keyword.delete(options, :type)
          )
        end)

      _ ->
        Result.bare(fn -> :opencl_array.scatter(array, indices, values, options) end)
    end
  end

  defp with_operator(array, operator, options, call) do
    run([code_of(operator)], options, fn -> call.(operator, options) end, fn options ->
      {calls, operator, extras, options} =
        operator(operator, :opencl_array.type(array), array, options)

      {calls, call.(operator, with_extras(options, extras))}
    end)
  end

  defp operator_in(options) do
    if Keyword.keyword?(options),
      do: options[:operator],
      else: is_map(options) && Map.get(options, :operator)
  end

  defp run(codes, options, in_c, in_elixir) do
    Result.throwing(fn ->
      if Enum.any?(codes, &is_struct(&1, OpenCL.Kernel)),
        do:
          :opencl_elixir.fail(
            :invalid_argument,
            "a program's kernel is run with OpenCL.launch/4",
            []
          )

      if Enum.any?(codes, &is_function/1), do: refuse_function()

      if Enum.any?(codes, &is_struct(&1, Kernels)) do
        :opencl_elixir.labelled(Enum.find(codes, &is_struct(&1, Kernels)).name, fn ->
          {calls, result} = in_elixir.(unsplit_if_checked(keyword(options)))
          Enum.each(calls, &Call.verify!(&1, result))
          result
        end)
      else
        in_c.()
      end
    end)
  end

  defp code_of(operator), do: with({code, _neutral} <- operator, do: code)

  @spec refuse_function() :: no_return()
  defp refuse_function do
    advice =
      "a device needs a function's code: import OpenCL.Kernels, and write kernel(fn ... end)"

    :opencl_elixir.fail(:invalid_argument, advice, [])
  end

  # A checked kernel is not split, because every index reports its fault in the same array.
  defp unsplit_if_checked(options) do
    if Keyword.has_key?(options, :split) and Call.checked?(options),
      do: Keyword.delete(options, :split),
      else: options
  end

  defp keyword(options) do
    options = if is_map(options), do: Map.to_list(options), else: options

    if Keyword.keyword?(options),
      do: options,
      else: :opencl_elixir.invalid("options", "a keyword list", options)
  end

  # The options then state the type, so that both functions agree on it.
  defp operator(operator, type, beside, options) do
    type = stated_type(options) || :opencl_elixir.operator_type(operator, type)
    options = [type: type] ++ options

    case operator do
      {%Kernels{} = kernel, neutral} ->
        call = Call.new(kernel, {:operator, type}, [], [beside: beside] ++ options)
        {[call], {call.code.body, neutral}, call.arguments, options}

      _ ->
        {[], operator, [], options}
    end
  end

  defp total_type(kernel, inputs, operator) do
    {code, _} = Call.specialise(kernel, {:map, nil}, positional(inputs), false)

    # A map stores in its arrays' type, which a total may outgrow.
    if :opencl_elixir.is_integral(code.type) and code.type != {:u, 64},
      do: {:s, 64},
      else: :opencl_elixir.operator_type(operator, code.type)
  end

  defp stated_type(options) do
    cond do
      options[:type] -> :opencl_elixir.parse_type(options[:type])
      options[:into] -> :opencl_elixir.check_array(:into, options[:into]).type
      true -> nil
    end
  end

  defp bounds(range),
    do: range |> :opencl_elixir.range() |> Specialiser.range()

  defp pairs(named) do
    _ = :opencl_elixir.common_type(named)
    if is_struct(named, Array), do: [x: named], else: Enum.to_list(named)
  end

  defp first_array(named) do
    values = for {_, value} <- named, do: with({_access, array} <- value, do: array)
    Enum.find(values, &is_struct(:opencl_elixir.number_example(&1), Array))
  end

  defp positional(%Array{} = array), do: [array]
  defp positional(inputs), do: inputs

  defp plain(options), do: Keyword.delete(options, :checked)

  defp with_extras(options, extras),
    do: [with: pairs(options[:with] || []) ++ extras] ++ plain(options)
end
