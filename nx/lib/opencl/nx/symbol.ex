defmodule OpenCL.Nx.Symbol do
  @moduledoc false
  # Tensors of our backend that stand for expressions, to trace the function of an eager reduction.
  # Expressions themselves would not do: inside defn, the function is Nx.Defn.Evaluator's.

  alias Nx.Defn.Expr
  alias OpenCL.Nx.Backend

  @spec symbol?(term()) :: boolean()
  def symbol?(term), do: match?(%{data: %Backend{data: %Expr{}}}, term)

  @doc "A function of two expressions, which gives `fun` symbols."
  @spec tracing(function()) :: function()
  def tracing(fun) do
    fn a, b ->
      Nx.with_default_backend(Nx.BinaryBackend, fn -> expression(fun.(symbol(a), symbol(b))) end)
    end
  end

  @doc "A callback of Nx.Backend on symbols. Other tensors become constants."
  @spec apply(atom(), [term()]) :: Nx.Tensor.t()
  def apply(name, [out | arguments]),
    do: symbol(Kernel.apply(Expr, name, [out | expression(arguments)]))

  defp symbol(tensor), do: struct(tensor, data: %Backend{data: tensor.data})

  defp expression(%{data: %Backend{data: %Expr{} = data}} = symbol), do: %{symbol | data: data}
  defp expression(%{data: %Backend{}} = tensor), do: Nx.backend_copy(tensor, Nx.BinaryBackend)
  defp expression(list) when is_list(list), do: Enum.map(list, &expression/1)
  defp expression(other), do: other
end
