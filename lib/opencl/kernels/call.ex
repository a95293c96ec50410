defmodule OpenCL.Kernels.Call do
  @moduledoc false
  # One use of a kernel: its IR, and its arguments by the names in that.

  alias OpenCL.{Array, Error, Kernels}
  alias OpenCL.Kernels.{Site, Specialiser}

  defstruct [:kernel, :code, :leaves, :fault, :group_size, elements: [], arguments: []]

  @type t :: %__MODULE__{}

  # A site, and an index of up to 32 axes.
  @fault_size 33

  @doc "In a map or a filter, the arrays among `arguments` stand for their elements."
  @spec new(Kernels.t(), Specialiser.role(), term(), keyword()) :: t()
  def new(kernel, role, arguments, options) do
    {code, leaves} = specialise(kernel, role, arguments, checked?(options))

    fault =
      if code.checks != [], do: :opencl_elixir.fault_array(@fault_size, place(leaves, options))

    call = %__MODULE__{
      kernel: kernel,
      code: code,
      leaves: leaves,
      fault: fault,
      group_size: options[:group_size]
    }

    {elements, others} = Enum.split_with(code.parameters, &match?({_, {:element, _}}, &1))
    %{call | elements: named(elements, call), arguments: named(others, call)}
  end

  defp named(parameters, call) do
    for {name, source} <- parameters,
        do: {:opencl_elixir.generated_name(name), argument(source, call)}
  end

  @spec specialise(Kernels.t(), Specialiser.role(), term(), boolean()) ::
          {Specialiser.t(), tuple()}
  def specialise(%Kernels{} = kernel, role, arguments, checked?) do
    unless is_list(arguments) and not List.improper?(arguments) and
             not Enum.any?(arguments, &named?/1),
           do:
             :opencl_elixir.invalid(
               "the arguments of an Elixir kernel",
               "a list in order such as [x, 2], without names or {:read, _}",
               arguments
             )

    kind = if role == :filter or elem(role, 0) == :map, do: :element, else: :array
    {given, leaves} = Enum.map_reduce(arguments, [], &signature(&1, &2, kind, kernel))

    {captured, leaves} =
      Enum.map_reduce(kernel.captured, leaves, &signature(&1, &2, :array, kernel))

    {Specialiser.get(kernel, role, given, captured, checked?),
     List.to_tuple(Enum.reverse(leaves))}
  end

  @spec checked?(keyword()) :: boolean()
  def checked?(options) do
    case with(nil <- options[:checked], do: Application.get_env(:cl, :checked, false)) do
      checked? when is_boolean(checked?) -> checked?
      other -> :opencl_elixir.invalid("the option or setting :checked", "true or false", other)
    end
  end

  defp named?(argument), do: match?({name, %Array{}} when is_atom(name), argument)

  defp signature(%Array{} = term, leaves, kind, kernel) do
    case :opencl_elixir.number_example(term) do
      %Array{} ->
        %{type: type, shape: shape} = :opencl_elixir.check_array("an argument", term)

        {if(kind == :array, do: {:array, type, tuple_size(shape)}, else: {:element, type}),
         [term | leaves]}

      {_, _} ->
        typed(term.type, term, leaves)

      number ->
        {elem(signature(number, [], kind, kernel), 0), [term | leaves]}
    end
  end

  defp signature(term, leaves, kind, kernel) do
    case term do
      boolean when is_boolean(boolean) ->
        {:boolean, [term | leaves]}

      integer when is_integer(integer) ->
        {if(integer < 0x8000000000000000, do: :integer, else: {:typed, {:u, 64}}),
         [term | leaves]}

      float when is_float(float) or float in [:nan, :infinity, :neg_infinity] ->
        {:float, [term | leaves]}

      {:parameter, _, value} when is_number(value) or is_atom(value) ->
        {elem(signature(value, [], kind, kernel), 0), [term | leaves]}

      {{family, _} = type, number} when family in [:s, :u, :f, :bf, :c] ->
        typed(type, number, leaves)

      {type, number}
      when is_atom(type) and type not in [true, false, :nan, :infinity, :neg_infinity] ->
        typed(type, number, leaves)

      tuple when is_tuple(tuple) ->
        {signatures, leaves} =
          Enum.map_reduce(Tuple.to_list(tuple), leaves, &signature(&1, &2, kind, kernel))

        {{:tuple, signatures}, leaves}

      _ ->
        :opencl_elixir.invalid(
          "what kernel #{kernel.name} is given or captures",
          "arrays, numbers, booleans and tuples of them",
          term,
          if(is_list(term), do: "make an array of a list with OpenCL.Array.from_list/2", else: [])
        )
    end
  end

  defp typed(type, number, leaves),
    do: {{:typed, :opencl_elixir.parse_type(type)}, [number | leaves]}

  defp argument(:fault, call), do: {:write, call.fault}
  # Without a group size, the launch is refused.
  defp argument({:local, type, :group}, call),
    do: {:local, type, Enum.product(:opencl_elixir.sizes(:group_size, call.group_size || 1))}

  defp argument({:local, _, _} = local, _), do: local
  defp argument({:size, leaf, axis}, call), do: {:s64, elem(elem(call.leaves, leaf).shape, axis)}
  defp argument({:number, leaf, type}, call), do: {type, elem(call.leaves, leaf)}
  defp argument({:boolean, leaf}, call), do: {:u8, if(elem(call.leaves, leaf), do: 1, else: 0)}

  defp argument({access, leaf}, call) when access in [:read, :unused],
    do: {:read, elem(call.leaves, leaf)}

  defp argument({_, leaf}, call), do: elem(call.leaves, leaf)

  defp place(leaves, options) do
    case Enum.find(
           Tuple.to_list(leaves) ++ [options[:beside], options[:into]],
           &is_struct(:opencl_elixir.number_example(&1), Array)
         ) do
      nil -> Keyword.take(options, [:device, :queue])
      array -> [queue: array.queue]
    end
  end

  @doc "In checked mode, waits for the result and raises if an index was outside its array."
  @spec verify!(t(), term()) :: :ok
  def verify!(%{fault: nil}, _), do: :ok
  def verify!(call, result), do: :opencl_elixir.verify(call.fault, result, &report!(call, &1))

  defp report!(call, <<number::32-native, _::32, indices::binary>>) do
    if number > 0 do
      %{site: site, origin: origin, axes: axes} = Enum.at(call.code.checks, number - 1)

      index =
        with [flat] <- Enum.take(for(<<i::64-signed-native <- indices>>, do: i), axes),
             do: flat,
             else: (all -> List.to_tuple(all))

      shape =
        with {:leaf, leaf} <- origin,
             do: elem(call.leaves, leaf).shape,
             else: ({:fixed, shape} -> shape)

      raise Error,
        reason: :index_out_of_range,
        message:
          "#{Site.place(site)}: in #{Site.quoted(site)} of kernel #{call.kernel.name}, " <>
            "the index #{inspect(index)} is outside the shape #{inspect(shape)}"
    end
  end
end
