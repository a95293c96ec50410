defmodule Support.RandomGraph do
  @moduledoc """
  Seeded random graphs of array functions, each with its results from `Support.Reference`.

  Every step is exact, or is rounded in one way only, so the results can be compared for equality.
  """

  import Support.Reference

  alias OpenCL.Array

  @types [s: 8, u: 8, s: 32, u: 32, s: 64, u: 64, f: 16, bf: 16, f: 32, f: 32, f: 32]
  @largest 400
  @kinds ~w(binary binary binary number number compare select unary cast transpose slice reshape
            broadcast reverse pad concatenate put_slice reduce reduce centre centre argmax scan sort
            gather scatter matmul window)a

  @doc "The inputs, a function of a list of arrays, what that should give, and the steps in words."
  def generate(seed, count) do
    :rand.seed(:exsss, {seed, 7, 11})

    shape =
      for _ <- 1..Enum.random(1..3),
          do: Enum.random([0] ++ List.flatten(List.duplicate([1, 2, 3, 4, 5, 19], 4)))

    shape = if Enum.product(shape) > @largest, do: tl(shape), else: shape
    inputs = [input(shape), input(shape), input(Enum.take(shape, -1))]
    {steps, pool} = Enum.map_reduce(1..count, inputs, fn _, pool -> grow(pool) end)
    wanted = [length(pool) - 1, length(pool) - 2, Enum.random(0..(length(pool) - 1))]

    fun = fn arrays ->
      all =
        Enum.reduce(steps, arrays, fn {_, run}, known -> known ++ [run.(&Enum.at(known, &1))] end)

      Enum.map(wanted, &Enum.at(all, &1))
    end

    {inputs, fun, Enum.map(wanted, &Enum.at(pool, &1)), Enum.map(steps, &elem(&1, 0))}
  end

  defp input(shape, type \\ Enum.random(@types)) do
    specials =
      if float?(type),
        do: [:nan, :infinity, :neg_infinity, 0.5, -1.5, 30_000],
        else: [-1, 2 ** 31, 2 ** 63, 127]

    new(type, shape, fn _ ->
      if :rand.uniform(12) == 1, do: Enum.random(specials), else: Enum.random(-3..9)
    end)
  end

  # Recent arrays are preferred, so that there are chains to fuse.
  defp grow(pool) do
    last = length(pool) - 1
    [a, b] = [Enum.random([last, last, last - 1, Enum.random(0..last)]), Enum.random(0..last)]
    {kind, x, y} = {Enum.random(@kinds), Enum.at(pool, a), Enum.at(pool, b)}

    with {result, run} <- step(kind, x, y),
         true <- Enum.product(result.shape) <= @largest and length(result.shape) <= 4 do
      {{{kind, a, b, result.type, result.shape}, &run.(&1.(a), &1.(b))}, pool ++ [result]}
    else
      _ -> grow(pool)
    end
  end

  defp joint(a, b) do
    rank = max(length(a), length(b))
    [a, b] = for shape <- [a, b], do: List.duplicate(1, rank - length(shape)) ++ shape
    sizes = Enum.zip_with(a, b, &((&1 == &2 && &1) || (&1 == 1 && &2) || (&2 == 1 && &1)))
    if Enum.all?(sizes), do: sizes
  end

  defp zip(x, y, type, fun) do
    with shape when shape != nil <- joint(x.shape, y.shape),
         do: new(type, shape, &fun.(stretched(x, &1), stretched(y, &1)))
  end

  defp map(x, type, fun), do: new(type, x.shape, &fun.(x.at[&1]))
  defp computed({_, 16} = type), do: if(float?(type), do: {:f, 32}, else: type)
  defp computed(type), do: type
  defp axes(x), do: Enum.to_list(0..(length(x.shape) - 1)//1)
  defp flag(boolean), do: if(boolean, do: 1, else: 0)

  # Small whole numbers, whose sums are the same in any order. NaN stays.
  defp tame(x) do
    if float?(x.type),
      do:
        {map(x, x.type, &with(n when is_number(n) <- minimum(maximum(&1, -9), 9), do: round(n))),
         &Array.round(Array.clip(&1, -9, 9))},
      else: {x, & &1}
  end

  defp step(:binary, x, y) do
    {name, fun} =
      Enum.random(
        add: &add/2,
        subtract: &add(&1, negate(&2)),
        multiply: &multiply/2,
        maximum: &maximum/2,
        minimum: &minimum/2
      )

    type = merge(x.type, y.type)
    into = &if(float?(type), do: fit(&1, computed(type)), else: &1)

    with %{} = result <- zip(x, y, type, &into.(fun.(into.(&1), into.(&2)))),
         do: {result, &apply(Array, name, [&1, &2])}
  end

  defp step(:number, x, _) do
    {k, {name, fun}} = {Enum.random([2, 3, 0.5]), Enum.random(add: &add/2, multiply: &multiply/2)}
    type = if is_float(k) and not float?(x.type), do: {:f, 32}, else: x.type

    {map(x, type, &fit(fun.(fit(&1, computed(type)), k), computed(type))),
     fn a, _ -> apply(Array, name, [a, k]) end}
  end

  defp step(:compare, x, y) do
    {name, fun} =
      Enum.random(
        less: &less?/2,
        equal: &equal?/2,
        greater_equal: &(less?(&2, &1) or equal?(&1, &2))
      )

    with %{} = result <- zip(x, y, {:u, 8}, &flag(fun.(&1, &2))),
         do: {result, &apply(Array, name, [&1, &2])}
  end

  defp step(:select, x, y) do
    with %{} = result <- zip(x, y, merge(x.type, y.type), &if(less?(2, &1), do: &1, else: &2)),
         do: {result, &Array.select(Array.greater(&1, 2), &1, &2)}
  end

  defp step(:unary, x, _) do
    {name, fun} =
      Enum.random(
        negate: &negate/1,
        abs: &if(less?(&1, 0), do: negate(&1), else: &1),
        floor: &if(is_float(&1), do: Float.floor(&1), else: &1)
      )

    {map(x, x.type, fun), fn a, _ -> apply(Array, name, [a]) end}
  end

  defp step(:cast, x, _) do
    type = Enum.random(@types)
    {map(x, type, & &1), fn a, _ -> Array.as_type(a, type) end}
  end

  defp step(:transpose, x, _) do
    order = Enum.shuffle(axes(x))

    from = fn index ->
      for axis <- axes(x), do: Enum.at(index, Enum.find_index(order, &(&1 == axis)))
    end

    {new(x.type, Enum.map(order, &Enum.at(x.shape, &1)), &x.at[from.(&1)]),
     fn a, _ -> Array.transpose(a, axes: order) end}
  end

  defp step(:slice, x, _) do
    cuts =
      for size <- x.shape do
        {start, by} = {Enum.random(0..max(size - 1, 0)), Enum.random([1, 1, 2, -1])}
        room = if by > 0, do: div(size - start + by - 1, by), else: min(size, start + 1)
        Enum.random([{0, size, 1}, {start, room, by}])
      end

    from = &Enum.zip_with(&1, cuts, fn i, {start, _, by} -> start + i * by end)

    {new(x.type, Enum.map(cuts, &elem(&1, 1)), &x.at[from.(&1)]),
     fn a, _ -> Array.slice(a, cuts) end}
  end

  defp step(:reshape, x, y) do
    count = Enum.product(x.shape)
    part = Enum.random(for n <- 1..max(count, 1), rem(count, n) == 0, do: n)

    shape =
      Enum.random([
        [count],
        [part, div(count, part)] | for(s <- [y.shape], Enum.product(s) == count, do: s)
      ])

    {from_flat(flat(x), x.type, shape), fn a, _ -> Array.reshape(a, shape) end}
  end

  defp step(:broadcast, x, _) do
    shape = [2 | Enum.map(x.shape, &if(&1 == 1, do: 3, else: &1))]
    {new(x.type, shape, &stretched(x, &1)), fn a, _ -> Array.broadcast(a, shape) end}
  end

  defp step(:pad, x, _) do
    padding =
      for size <- x.shape,
          do: {Enum.random(-min(size, 1)..2), Enum.random(0..1), Enum.random([0, 0, 1])}

    shape =
      Enum.zip_with(x.shape, padding, fn size, {low, high, gap} ->
        low + high + size + max(size - 1, 0) * gap
      end)

    from =
      &Enum.zip_with(&1, padding, fn i, {low, _, gap} ->
        rem(i - low, gap + 1) == 0 && div(i - low, gap + 1)
      end)

    {new(x.type, shape, &Map.get(x.at, from.(&1), 7)),
     fn a, _ -> Array.pad(a, padding, value: 7) end}
  end

  defp step(:put_slice, x, y) do
    if length(x.shape) == length(y.shape) and Enum.all?(Enum.zip_with(x.shape, y.shape, &>=/2)) do
      starts = Enum.zip_with(x.shape, y.shape, &Enum.random(0..(&1 - &2)))
      element = &Map.get(y.at, Enum.zip_with(&1, starts, fn i, start -> i - start end), x.at[&1])
      {new(merge(x.type, y.type), x.shape, element), &Array.put_slice(&1, starts, &2)}
    end
  end

  defp step(:matmul, x, y) do
    with [_ | _] <- x.shape,
         [depth | columns] when length(columns) <= 1 <- Enum.reverse(y.shape),
         ^depth <- List.last(x.shape) do
      {{x, left}, {y, right}} = {tame(x), tame(y)}
      {type, rows} = {merge(x.type, y.type), Enum.drop(x.shape, -1)}

      element = fn index ->
        {row, column} = Enum.split(index, length(rows))

        Enum.reduce(
          0..(depth - 1)//1,
          0,
          &add(&2, multiply(x.at[row ++ [&1]], y.at[column ++ [&1]]))
        )
      end

      if float?(x.type) == float?(y.type),
        do:
          {new(type, rows ++ columns, element),
           &Array.matmul(left.(&1), Array.transpose(right.(&2)))}
    end
  end

  defp step(:window, x, _) do
    if 0 not in x.shape do
      {window, strides} =
        Enum.unzip(for size <- x.shape, do: {Enum.random(1..min(size, 3)), Enum.random(1..2)})

      shape =
        for {size, length, by} <- Enum.zip([x.shape, window, strides]),
            do: div(size - length, by) + 1

      covered =
        &for(
          offset <- indices(window),
          do: x.at[Enum.zip_with([&1, strides, offset], fn [i, by, k] -> i * by + k end)]
        )

      {new(x.type, shape, &Enum.reduce(covered.(&1), fn a, b -> maximum(a, b) end)),
       fn a, _ -> Array.window_reduce(a, window, :max, strides: strides) end}
    end
  end

  defp step(_, %{shape: []}, _), do: nil
  defp step(kind, x, y), do: along(kind, Enum.random([List.last(axes(x)) | axes(x)]), x, y)

  defp along(:reverse, axis, x, _),
    do: {lines(x, axis, &Enum.reverse/1), fn a, _ -> Array.reverse(a, axis: axis) end}

  defp along(:sort, axis, x, _),
    do:
      {lines(x, axis, &Enum.sort_by(&1, fn n -> rank(n) end)),
       fn a, _ -> Array.sort(a, axis: axis) end}

  defp along(:scan, axis, x, _) do
    {x, tamed} = tame(x)

    {lines(x, axis, &Enum.scan(&1, fn a, b -> add(a, b) end)),
     fn a, _ -> Array.cumulative_sum(tamed.(a), axis: axis) end}
  end

  defp along(:concatenate, axis, x, y) do
    if length(x.shape) == length(y.shape) and
         List.delete_at(x.shape, axis) == List.delete_at(y.shape, axis) do
      size = Enum.at(x.shape, axis)
      shape = List.update_at(y.shape, axis, &(&1 + size))

      {new(
         merge(x.type, y.type),
         shape,
         &(x.at[&1] || y.at[List.update_at(&1, axis, fn i -> i - size end)])
       ), &Array.concatenate([&1, &2], axis: axis)}
    end
  end

  defp along(:reduce, axis, x, _) do
    {x, tamed} = tame(x)
    over = Enum.uniq([axis | Enum.take_random(axes(x), Enum.random(0..2))])
    type = if float?(x.type), do: {:f, 32}, else: {elem(x.type, 0), 64}

    {reduce(x, over, type, &Enum.reduce(&1, 0, fn a, b -> add(a, b) end)),
     fn a, _ -> Array.sum(tamed.(a), axis: over) end}
  end

  defp along(:centre, axis, x, _) do
    if Enum.at(x.shape, axis) > 0 do
      centred = fn line ->
        top = Enum.reduce(line, &maximum/2)

        Enum.map(
          line,
          &if(float?(x.type), do: fit(add(&1, negate(top)), {:f, 32}), else: &1 - top)
        )
      end

      {lines(x, axis, centred),
       fn a, _ -> Array.subtract(a, Array.max(a, axis: axis, keep_axes: true)) end}
    end
  end

  defp along(:argmax, axis, x, _) do
    if Enum.at(x.shape, axis) > 0 do
      first = &(&1 |> Enum.with_index() |> Enum.max_by(fn {n, _} -> rank(n) end) |> elem(1))
      {reduce(x, [axis], {:s, 64}, first), fn a, _ -> Array.argmax(a, axis: axis) end}
    end
  end

  # The indices are the other array's elements, of which many are out of range.
  defp along(:gather, axis, x, y) do
    {before, [_ | rest]} = Enum.split(x.shape, axis)

    element = fn index ->
      {outer, others} = Enum.split(index, axis)
      {own, inner} = Enum.split(others, length(y.shape))
      Map.get(x.at, outer ++ [fit(y.at[own], {:s, 32}) | inner], 0)
    end

    if Enum.product(before ++ y.shape ++ rest) <= @largest,
      do:
        {new(x.type, before ++ y.shape ++ rest, element),
         &Array.gather(&1, Array.as_type(&2, :s32), axis: axis, out_of_range: :skip)}
  end

  defp along(:scatter, axis, x, _) do
    groups = for _ <- 1..Enum.at(x.shape, axis)//1, do: Enum.random(-1..Enum.at(x.shape, axis))
    operator = Enum.random([:max, nil])

    scattered = fn line ->
      for {own, place} <- Enum.with_index(line) do
        for {value, ^place} <- Enum.zip(line, groups),
            reduce: own,
            do: (old -> if(operator, do: maximum(old, value), else: value))
      end
    end

    {lines(x, axis, scattered),
     fn a, _ ->
       indices = Array.from_list(groups, :s16, queue: Array.queue(a))
       Array.scatter(a, indices, a, axis: axis, operator: operator, out_of_range: :skip)
     end}
  end
end
