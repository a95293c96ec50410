defmodule OpenCL.Result do
  @moduledoc false
  # Gives the Erlang layer's results Elixir's shapes.

  @spec result(term()) :: term()
  def result({:error, %{} = error}), do: {:error, OpenCL.Error.exception(error)}
  def result(other), do: other

  @spec value!(term()) :: term()
  def value!({:ok, value}), do: value
  def value!(:ok), do: :ok
  def value!({:error, error}), do: raise(error)

  @doc "For the Erlang functions that return a bare value or raise."
  @spec bare((() -> value)) :: value when value: term()
  def bare(fun) do
    fun.()
  catch
    :error, {:opencl, error} -> reraise OpenCL.Error.exception(error), __STACKTRACE__
  end

  @doc "For Elixir code that calls the Erlang layer's internals, which throw."
  @spec throwing((() -> value)) :: value when value: term()
  def throwing(fun), do: bare(fn -> :opencl_elixir.raising(fun) end)

  @doc "Delegates to an Erlang function that returns a bare value or raises."
  defmacro defbare({name, _, parameters} = head, to: module) do
    arguments = Enum.map(parameters, &without_default/1)

    quote do
      def unquote(head) do
        OpenCL.Result.bare(fn -> unquote(module).unquote(name)(unquote_splicing(arguments)) end)
      end
    end
  end

  @doc "Defines `name!` for the function `name` just above, with a spec derived from its spec."
  defmacro defbang({name, _, parameters}) do
    bang = :"#{name}!"
    arguments = Enum.map(parameters, &without_default/1)
    doc = "Like `#{name}/#{length(parameters)}`, but returns the value or raises `OpenCL.Error`."

    quote do
      @doc unquote(doc)
      def unquote(bang)(unquote_splicing(parameters)) do
        OpenCL.Result.value!(unquote(name)(unquote_splicing(arguments)))
      end

      Code.eval_quoted(
        OpenCL.Result.bang_spec(__MODULE__, unquote(name), unquote(bang)),
        [],
        __ENV__
      )
    end
  end

  @spec bang_spec(module(), atom(), atom()) :: Macro.t()
  def bang_spec(module, name, bang) do
    [{:spec, {:"::", _, [{^name, _, types}, returned]}, _} | _] =
      Module.get_attribute(module, :spec)

    quote do: @spec(unquote(bang)(unquote_splicing(types)) :: unquote(value_type(returned)))
  end

  defp without_default({:\\, _, [argument, _default]}), do: argument
  defp without_default(argument), do: argument

  defp value_type({:|, meta, choices}), do: {:|, meta, Enum.map(choices, &value_type/1)}
  defp value_type({_result, _, [value]}), do: value
  defp value_type(_without_value), do: :ok
end
