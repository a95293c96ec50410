defmodule OpenCL.Kernels.Builtins do
  @moduledoc false
  # The functions and operators that a kernel can call, under every name that they go by.

  @kernel [+: 1, -: 1, +: 2, -: 2, *: 2, /: 2, **: 2, div: 2, rem: 2, abs: 1, min: 2, max: 2] ++
            [round: 1, trunc: 1, floor: 1, ceil: 1, elem: 2, tuple_size: 1, not: 1] ++
            [==: 2, !=: 2, ===: 2, !==: 2, <: 2, <=: 2, >: 2, >=: 2]
  @bitwise [band: 2, bor: 2, bxor: 2, bsl: 2, bsr: 2, bnot: 1]
  @integer [mod: 2, floor_div: 2]
  @aliases %{!: :not, &&&: :band, |||: :bor, "^^^": :bxor, <<<: :bsl, >>>: :bsr, "~~~": :bnot}
  @math for(
          name <- ~w(sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh)a,
          do: {name, 1}
        ) ++
          for(name <- ~w(exp log log2 log10 sqrt erf erfc floor ceil)a, do: {name, 1}) ++
          [atan2: 2, pow: 2, fmod: 2, pi: 0]
  @queries [shape: 1, size: 1, type: 1]
  @own [as_type: 2, local_array: 2, barrier: 0] ++
         [local_index: 0, group_index: 0, group_size: 0, groups: 0] ++ @queries
  @atomics [atomic_add: 2, atomic_min: 2, atomic_max: 2, atomic_exchange: 2] ++
             [atomic_and: 2, atomic_or: 2, atomic_xor: 2, atomic_compare_exchange: 3]

  # A user's helper or macro of the same name comes before these.
  @yielding [
              private_array: 2,
              random_uniform: 2,
              random_uniform: 3,
              random_normal: 2,
              random_normal: 3
            ] ++
              [group_sum: 1, group_min: 1, group_max: 1] ++
              [group_cumulative_sum: 1, group_cumulative_min: 1, group_cumulative_max: 1]

  @type t :: {Kernel | Bitwise | Integer | :math | :own | :atomic, atom()}

  @doc "`module` is `nil` for a local call."
  @spec find(module() | nil, atom(), arity()) :: t() | nil
  def find(module, name, arity) do
    name = Map.get(@aliases, name, name)

    [
      {Kernel, [nil, Kernel], @kernel},
      {Bitwise, [nil, Bitwise], @bitwise},
      {Integer, [Integer], @integer},
      {:math, [:math], @math},
      {:own, [nil], @own},
      {:own, [OpenCL.Array], @queries},
      {:atomic, [nil], @atomics}
    ]
    |> Enum.find_value(fn {family, modules, functions} ->
      if module in modules and {name, arity} in functions, do: {family, name}
    end)
  end

  @doc "The built-in functions of this name, as a kernel calls them."
  @spec named(atom()) :: [String.t()]
  def named(name) do
    local = @kernel ++ @bitwise ++ @own ++ @atomics ++ @yielding

    for {prefix, functions} <- [{"", local}, {":math.", @math}, {"Integer.", @integer}],
        {^name, arity} <- functions,
        do: "#{prefix}#{name}/#{arity}"
  end

  @doc "For a local call that is no helper."
  @spec find_yielding(atom(), arity()) :: t() | nil
  def find_yielding(name, arity), do: if({name, arity} in @yielding, do: {:own, name})

  @doc "Whether Elixir itself can compute it, given numbers."
  @spec pure?(t()) :: boolean()
  def pure?({family, name}),
    do: family not in [:own, :atomic] and name not in [:elem, :tuple_size, :not]
end
