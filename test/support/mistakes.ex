defmodule Support.Mistakes do
  @moduledoc "Makes a test of each of a newcomer's mistakes, written as source in either language."

  import ExUnit.Assertions

  alias OpenCL.{Array, Buffer, Program}

  @source """
  kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }
  kernel __attribute__((reqd_work_group_size(8, 1, 1))) void fixed(global int *x) { x[0] = 1; }
  """

  @doc "`rows` are `{source, words}`. The error must have the words, and none of the other language."
  defmacro mistakes(language, rows) do
    quote bind_quoted: [language: language, rows: rows] do
      for {code, words} <- rows do
        test code, context do
          Support.Mistakes.check(unquote(language), unquote(code), unquote(words), context)
        end
      end
    end
  end

  def check(language, code, words, context) do
    message = message(language, code, variables(context))
    for word <- List.wrap(words), do: assert(message =~ word)
    refute message =~ foreign(language)
  end

  defp foreign(:elixir), do: ~r/#\{|<<"|=>|\bopencl(_\w+)?:[a-z_]+[\/(]|\{[A-Z][a-z]+,/
  defp foreign(:erlang), do: ~r/%\{|OpenCL\.|Elixir|keyword|[ {]:[a-z]|`/

  defp variables(%{device: device, queue: queue}) do
    program = Program.build!(queue, @source)

    [
      device: device,
      queue: queue,
      source: @source,
      program: program,
      add: Program.kernel!(program, :add),
      fixed: Program.kernel!(program, :fixed),
      buffer: Buffer.new!(queue, 256),
      x: Array.from_list([1, 2, 3, 4], :f32, queue: queue),
      matrix: Array.from_list([[1, 2, 3], [4, 5, 6]], :s32, queue: queue)
    ]
  end

  defp message(:elixir, code, variables) do
    preamble = """
    alias OpenCL.{Array, Buffer, Context, Device, Event, Flow, Image, Program, Queue, Worker}, warn: false
    import OpenCL.Kernels, warn: false
    """

    assert {{:error, %OpenCL.Error{} = error}, _} = Code.eval_string(preamble <> code, variables)
    error.message
  rescue
    error in OpenCL.Error -> error.message
  end

  defp message(:erlang, code, variables) do
    {:ok, tokens, _} = :erl_scan.string(to_charlist(code <> "."))
    {:ok, expressions} = :erl_parse.parse_exprs(tokens)
    bound = Map.new(variables, fn {name, value} -> {:"#{Macro.camelize("#{name}")}", value} end)
    assert {:value, {:error, error}, _} = :erl_eval.exprs(expressions, bound)
    error.message
  catch
    :error, {:opencl, error} -> error.message
  end

  @doc "Gives the application a setting until the test ends."
  def set(key, value) do
    ExUnit.Callbacks.on_exit(fn -> Application.delete_env(:cl, key) end)
    Application.put_env(:cl, key, value)
  end
end
