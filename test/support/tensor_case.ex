defmodule Support.TensorCase do
  @moduledoc "What the tests of tensors share. They call `:opencl_tensor` as the package for Nx does."

  use ExUnit.CaseTemplate

  using do
    quote do
      use Support.ArrayCase
      import Support.TensorCase
    end
  end

  def place(queue, as_single \\ false), do: :opencl_tensor.place(queue, as_single)

  @doc "A tensor on the host, of nested lists or of a `Support.Reference`."
  def tensor(%Support.Reference{} = reference),
    do: %{
      tensor(Support.Reference.flat(reference), reference.type)
      | shape: List.to_tuple(reference.shape)
    }

  def tensor(nested, type) do
    bits = for element <- List.flatten([nested]), into: <<>>, do: encode(element, type)
    %{type: type, shape: List.to_tuple(sizes(nested)), data: bits, place: nil}
  end

  def s32(nested), do: tensor(nested, {:s, 32})
  def f32(nested), do: tensor(nested, {:f, 32})

  defp sizes([first | _] = list), do: [length(list) | sizes(first)]
  defp sizes(_), do: []

  # An 8-bit float is given and shown as its bits.
  defp encode(n, {kind, bits}) when kind in [:s, :u] or bits == 8, do: <<n::native-size(bits)>>
  defp encode(number, type), do: :opencl_values.encode(:element, type, number)

  @doc "Its elements, as nested lists."
  def elements(%{type: {kind, bits} = type} = tensor) do
    data = :opencl_tensor.to_binary(tensor, :infinity)

    flat =
      cond do
        kind == :s -> for <<n::signed-native-size(bits) <- data>>, do: n
        kind == :u or bits == 8 -> for <<n::native-size(bits) <- data>>, do: n
        true -> :opencl_values.decode(type, data)
      end

    :opencl_values.nest(flat, tensor.shape)
  end

  @doc "The elements that an operation gives, which must be the same at once and compiled."
  def operate(where, operation, operands, type, shape \\ nil) do
    {place, output} = {to_place(where), {type, shape || hd(operands).shape}}
    eager = elements(:opencl_tensor.apply(operation, operands, output, place))
    step = {operation, for(number <- 1..length(operands)//1, do: {0, number}), [output]}
    assert run(place, %{steps: [step], results: [{1, 1}]}, operands) == [eager]
    eager
  end

  @doc "The elements of each of a program's results."
  def run(where, program, tensors, context \\ nil) do
    place = to_place(where)
    compiled = :opencl_tensor.compile(program, Enum.map(tensors, &{&1.type, &1.shape}), place)
    Enum.map(:opencl_tensor.run(compiled, tensors, context, place), &elements/1)
  end

  @doc "A step that gives this tensor."
  def constant(tensor), do: {{:constant, tensor.data}, [], [{tensor.type, tensor.shape}]}

  defp to_place(%{f64_as_f32: _} = place), do: place
  defp to_place(queue), do: place(queue)

  @doc "Asserts that `fun` raises with this reason and all of `words`."
  def assert_fails(fun, reason, words) do
    assert {:opencl, %{reason: ^reason, message: message}} = catch_error(fun.())
    for word <- List.wrap(words), do: assert(message =~ word)
  end
end
