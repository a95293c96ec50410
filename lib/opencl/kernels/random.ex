defmodule OpenCL.Kernels.Random do
  @moduledoc false
  # Types the random numbers, which are those of `Array.uniform/3` and `Array.normal/3` at an index.

  alias OpenCL.Kernels.{Site, Value}

  @spec call(:random_uniform | :random_normal, [Value.t()], Site.t()) :: Value.t()
  def call(name, [seed, index], site), do: call(name, [seed, index, {:type, {:f, 32}}], site)

  def call(name, [seed, index, {:type, type}], site) do
    {function, ends} =
      case {name, type} do
        {:random_uniform, {:f, bits}} when bits >= 32 ->
          {:uniform, [0, 1]}

        {:random_normal, {:f, bits}} when bits >= 32 ->
          {:normal, [0, 1]}

        {:random_uniform, {:u, 64}} ->
          {:uniform, [0, 0]}

        _ ->
          Site.mistyped!(
            site,
            "random numbers are :f32 or :f64, or :u64 if they are uniform; convert one with as_type"
          )
      end

    operands =
      Enum.map([seed, index], &Value.convert(&1, :u64)) ++ Enum.map(ends, &{:literal, type, &1})

    Value.of_element(type, {:call, type, {:random, function, type}, operands})
  end
end
