defmodule OpenCL.Kernels.Advice do
  @moduledoc false
  # What to write instead of what the kernel language lacks.

  alias OpenCL.Kernels.Builtins

  @arrays [OpenCL.Array, Nx]
  @lists [Enum, Stream, List, :lists]
  @output [IO, :io]

  @loop "loop with `for j <- 0..(n - 1)//1, reduce: 0 do total -> total + x[j] end`"
  @sequence "write a tuple such as {1, 2}, use private_array(type, shape), or pass an array"
  @no_text "a kernel has only numbers, booleans, tuples and arrays"
  @no_raise "a kernel cannot raise; store a flag in an array, and look at it afterwards"
  @no_output "a kernel cannot print; store the value in an array, and inspect that"
  @no_function "name the function with defhelper, and call it"
  @index "the index is the kernel's first parameter: i, {i, j} or {i, j, k}"

  # What C, Python or the rest of Elixir calls it, and how a kernel writes it.
  @instead [
    {~w(get_global_id global_id)a, @index},
    {~w(get_global_size length len count)a, "write size(x), or shape(x) for each axis"},
    {~w(get_local_id)a, "write local_index()"},
    {~w(get_group_id)a, "write group_index()"},
    {~w(get_local_size)a, "write group_size()"},
    {~w(get_num_groups)a, "write groups()"},
    {~w(fabs)a, "write abs(x)"},
    {~w(fmin fmax clamp)a, "write min(a, b) or max(a, b)"},
    {~w(mod)a, "write rem(a, b) or Integer.mod(a, b)"},
    {~w(at get fetch fetch! hd)a, "read an element with x[i]"},
    {~w(replace_at put put_elem put_in update_at)a, "write an element with x[i] = value"},
    {~w(float int to_float to_integer)a, "convert with as_type(x, :f32), round(x) or trunc(x)"},
    {~w(is_nan isnan)a, "write x != x"},
    {~w(is_even is_odd)a, "test rem(n, 2)"},
    {~w(is_integer is_float is_number)a, "leave it out, since a kernel's types are fixed"},
    {~w(return)a, "its value is its last expression, so choose that with if or cond"},
    {~w(break continue)a, "stop early with `while state = initial, condition do next_state end`"},
    {~w(inspect puts printf print)a, @no_output},
    {~w(throw exit)a, @no_raise}
  ]

  @doc "For an expression that is no call of a function."
  @spec form(Macro.t()) :: String.t()
  def form(list) when is_list(list), do: @sequence
  def form(text) when is_binary(text), do: @no_text

  def form(atom) when is_atom(atom),
    do: "write a type as :f32, :s32, :u8 and so on, and a tag as an integer"

  def form({{:., _, [_]}, _, _}), do: @no_function
  def form({name, _, _}) when name in [:fn, :&], do: @no_function
  def form({name, _, _}) when name in [:%{}, :%], do: "write a tuple, or a variable for each key"
  def form({name, _, _}) when name in [:<<>>, :<>, :to_string, :sigil_c], do: @no_text
  def form({name, _, _}) when name in [:raise, :reraise, :try], do: @no_raise

  def form({name, _, _}) when name in [:with, :then, :tap],
    do: "bind with =, and branch with case"

  def form({name, _, _}) when name in [:.., :"..//"], do: "a range goes only after `<-` or `in`"
  def form({name, _, _}) when name in [:if, :unless], do: "write `if test, do: a, else: b`"
  def form({name, _, _}) when name in [:case, :cond], do: "give it clauses, each `head -> value`"
  def form({:for, _, _}), do: "begin it with a generator, as in `for j <- 0..3`"
  def form({:dbg, _, _}), do: @no_output
  def form({:^, _, _}), do: "a pin goes only in a pattern; a power is a ** b"
  def form({:__aliases__, _, _}), do: "call one of the module's functions that is a defhelper"

  def form({name, _, _}) when name in [:import, :alias, :require],
    do: "put it before the kernel"

  def form({name, _, _}) when name in [:put_in, :update_in],
    do: "write an element with x[i] = value"

  def form(_), do: "compute it outside the kernel, and pass the result as an argument"

  @doc "Whether the module is known to have no helpers."
  @spec library?(module() | nil) :: boolean()
  def library?(module), do: module in (@arrays ++ @lists ++ @output ++ [:rand])

  @doc "The whole message for a call of what is neither built in nor a helper."
  @spec uncallable(module() | nil, atom(), arity()) :: String.t()
  def uncallable(module, name, arity) do
    called = if module, do: Exception.format_mfa(module, name, arity), else: "#{name}/#{arity}"

    "a kernel cannot call #{called}, which is neither built in nor a defhelper; #{call(module, name)}"
  end

  defp call(module, name) when module in @arrays and name not in [:at, :size, :shape],
    do: "a kernel works on single elements, so write x[i] + y[i], or call this outside it"

  defp call(module, name) when module == :rand or name in [:random, :rand],
    do: "write random_uniform(seed, i) or random_normal(seed, i)"

  defp call(module, _) when module in @output, do: @no_output

  defp call(module, name) when module in @lists and name not in [:at, :count, :replace_at],
    do: @loop

  defp call(_, name) when name in [:++, :--], do: @sequence

  defp call(_, name) do
    built_in(name) || Enum.find_value(@instead, fn {names, advice} -> name in names && advice end) ||
      "define it with defhelper, or call it outside and pass its result"
  end

  defp built_in(name) do
    case Builtins.named(name) do
      [] -> nil
      known -> "write " <> Enum.join(known, " or ")
    end
  end

  @doc "For a value of the kind `got`, where one of the kinds `wanted` belongs."
  @spec kind([atom()], atom()) :: String.t() | nil
  def kind(_, :nothing),
    do:
      "give each if an else and each for a reduce:, and end all branches with values of one kind"

  def kind([:array], _),
    do: "only an array has elements: write x[{i, j}] for two axes, and elem(t, 0) for a tuple"

  def kind(wanted, got) when got == :type or wanted == [:type],
    do: "a type goes second in as_type(x, :f32), and first in private_array(:f32, 4)"

  def kind(_, :array), do: "take an element, as in x[i]"
  def kind([:boolean], got) when got in [:integer, :float], do: "compare it, as in x != 0"
  def kind([:integer], :float), do: "use trunc or round, and div in place of /"
  def kind([:tuple], _), do: "write a tuple, such as {a, b}"
  def kind(_, :boolean), do: "write if(test, do: 1, else: 0)"
  def kind(_, :tuple), do: "take it apart first, as in {i, j} = index"
  def kind(_, _), do: nil

  @doc "A sentence with its advice, if there is any."
  @spec add(String.t(), String.t() | nil) :: String.t()
  def add(problem, nil), do: problem
  def add(problem, advice), do: "#{problem}; #{advice}"
end
