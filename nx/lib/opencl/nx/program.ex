defmodule OpenCL.Nx.Program do
  @moduledoc false
  # Writes an Nx.Defn.Expr down as a program of :opencl_tensor. The context of a run is its hooks.

  alias Nx.Defn.{Composite, Expr}
  alias OpenCL.Nx.{Kernels, Operation, Tensor}

  # `seen` has the names of each expression's results, and `hooks` those that a run will be given.
  defstruct [:hooks, :parameters, steps: [], count: 0, seen: %{}]

  @spec new(Nx.Container.t(), [atom()]) :: :opencl_tensor.program()
  def new(expressions, hooks) do
    {results, state} = all(expressions, %__MODULE__{hooks: hooks, parameters: &{0, &1 + 1}})
    %{steps: Enum.reverse(state.steps), results: results}
  end

  # The names of the tensors in a container or a list.
  defp all(tensors, state),
    do: Enum.flat_map_reduce(leaves(tensors), state, &visit/2)

  defp leaves(list) when is_list(list), do: Composite.flatten_list(list)
  defp leaves(container), do: leaves([container])

  defp visit(%Nx.Tensor{data: %Expr{id: id}}, %{seen: seen} = state) when is_map_key(seen, id),
    do: {seen[id], state}

  defp visit(%Nx.Tensor{data: %Expr{id: id, op: op, args: arguments}} = tensor, state) do
    {names, state} = write(op, arguments, tensor, state)
    {names, %{state | seen: Map.put(state.seen, id, names)}}
  end

  defp visit(tensor, state), do: write(:tensor, [tensor], tensor, state)

  defp write(:parameter, [position], _, state), do: {[state.parameters.(position)], state}
  defp write(:metadata, [inner, _], _, state), do: all(inner, state)

  defp write(:tensor, [data], out, state),
    do: step({:constant, Tensor.bits(data)}, [], out, state)

  defp write(:constant, [number], out, state),
    do: step({:constant, Tensor.encode(number, out.type)}, [], out, state)

  defp write(:elem, [tuple, position], _, state) do
    {names, state} = all(tuple, state)
    {[Enum.at(names, position)], state}
  end

  defp write(:cond, [[], last], _, state), do: all(last, state)

  defp write(:cond, [[{condition, yes} | clauses], last], out, state) do
    {first, state} = all([condition, yes], state)
    {no, state} = write(:cond, [clauses, last], out, state)
    emit({:branch}, first ++ no, last, state)
  end

  defp write(:while, [first, _, condition, body], _, state),
    do: step({:while, new(condition, state.hooks), new(body, state.hooks)}, first, first, state)

  defp write(name, arguments, out, state) when name in [:reduce, :window_reduce] do
    {over, operands, %{data: %Expr{args: [_, body, _]}}} = Operation.fold(name, arguments)
    step({:fold, over, new(body, state.hooks)}, operands, out, state)
  end

  defp write(:block, [block, arguments, definition, _], _, state) do
    {operands, state} = all(Enum.take_while(arguments, &(not is_list(&1))), state)

    if operations = Operation.block(block) do
      Enum.flat_map_reduce(Enum.zip(operations, leaves(definition)), state, fn {operation, out},
                                                                               state ->
        emit(operation, operands, out, state)
      end)
    else
      {names, inner} = all(definition, %{state | parameters: &Enum.at(operands, &1), seen: %{}})
      {names, %{inner | parameters: state.parameters, seen: state.seen}}
    end
  end

  defp write(:hook, [passed, {:token_hook, given, hook}, _, _], _, state),
    do: hook(hook, given, passed, state)

  defp write(:hook, [passed, hook, _, _], _, state), do: hook(hook, passed, passed, state)

  defp write(:runtime_call, [given, fun, out, options], _, state) do
    operation =
      if traced = Kernels.on_arrays(fun, options),
        do: {:arrays, traced},
        else: {:host, runtime_call(fun, Tensor.templates(given), out, options)}

    step(operation, given, out, state)
  end

  defp write(name, arguments, out, state) do
    {operation, operands} = Operation.rename(name, arguments)
    step(operation, operands, out, state)
  end

  defp hook(hook, given, passed, state) do
    {name, default} =
      with {:named, name, default} <- hook, do: {name, default}, else: ({:fn, fun} -> {nil, fun})

    if default || name in state.hooks do
      templates = Tensor.templates(given)
      call = fn tensors, hooks -> (hooks[name] || default).(Tensor.fill(templates, tensors)) end
      step({:hook, call, length(leaves(given))}, [given, passed], passed, state)
    else
      all(passed, state)
    end
  end

  defp runtime_call(fun, templates, out, options) do
    fn tensors, _hooks ->
      result = fun.(Tensor.fill(templates, tensors), options)

      unless Nx.compatible?(out, result),
        do: raise("expected the runtime_call function to match the given output template")

      for leaf <- leaves(result), do: Tensor.unwrap(Nx.to_tensor(leaf))
    end
  end

  defp step(operation, operands, outputs, state) do
    {names, state} = all(operands, state)
    emit(operation, names, outputs, state)
  end

  defp emit(operation, operands, outputs, %{count: count} = state) do
    outputs = Enum.map(leaves(outputs), &Tensor.output/1)

    {for(number <- 1..length(outputs)//1, do: {count + 1, number}),
     %{state | count: count + 1, steps: [{operation, operands, outputs} | state.steps]}}
  end
end
