defmodule Array.WindowsTest do
  use Support.ArrayCase

  # Along one axis, what each window covers, by the place in the window. Padding is outside the array.
  defp covered(size, length, stride, dilation, {low, high}) do
    for start <- -low..(size + high - (length - 1) * dilation - 1)//stride,
        do: for(place <- 0..(length - 1), do: start + place * dilation)
  end

  # The shape of the windows, and a function from a window's index to its `{place, index}` pairs.
  defp windows(sizes, lengths, options) do
    axes =
      Enum.zip_with(
        [sizes, lengths, options[:strides], options[:dilations], options[:padding]],
        fn [size, length, stride, dilation, ends] ->
          covered(size, length, stride, dilation, ends)
        end
      )

    {Enum.map(axes, &length/1),
     fn window ->
       own = Enum.zip_with(axes, window, &Enum.at/2)
       for place <- Reference.indices(lengths), do: {place, Enum.zip_with(own, place, &Enum.at/2)}
     end}
  end

  @geometries [
    {[2, 2], [strides: [2, 2], dilations: [1, 1], padding: [{0, 0}, {0, 0}]]},
    {[3, 2], [strides: [1, 3], dilations: [1, 2], padding: [{1, 2}, {2, 0}]]}
  ]

  defp convolution(x, kernel, options) do
    {[batch, _ | sizes], [filters, each | lengths]} = {x.shape, kernel.shape}
    apart = options[:input_dilations] || Enum.map(sizes, fn _ -> 1 end)
    {counts, pairs} = windows(Enum.zip_with(sizes, apart, &((&1 - 1) * &2 + 1)), lengths, options)

    spread =
      Map.new(x.at, fn {[n, c | index], value} ->
        {[n, c | Enum.zip_with(index, apart, &*/2)], value}
      end)

    Reference.new(x.type, [batch, filters | counts], fn [n, filter | window] ->
      first = div(filter, div(filters, options[:groups])) * each

      Enum.sum(
        for c <- 0..(each - 1),
            {place, index} <- pairs.(window),
            do: Map.get(spread, [n, first + c | index], 0) * kernel.at[[filter, c | place]]
      )
    end)
  end

  in_each_style do
    test "pooling, and the scatter of its gradient", %{queue: queue} do
      x = random_tensor({:f, 32}, [5, 7], -4..-1)

      for {lengths, options} <- @geometries do
        {counts, pairs} = windows(x.shape, lengths, options)
        inside = fn window -> for {_, index} <- pairs.(window), x.at[index], do: index end
        source = random_tensor({:f, 32}, counts, 1..9)

        for {name, total, takers} <- [
              {:max, &Enum.max/1, fn indices -> [Enum.max_by(indices, &x.at[&1])] end},
              {:sum, &Enum.sum/1, & &1}
            ] do
          pooled =
            Reference.new(x.type, counts, fn window ->
              total.(Enum.map(inside.(window), &x.at[&1]))
            end)

          assert_gives(pooled, [x], queue, &Array.window_reduce(&1, lengths, name, options))

          shares =
            for {window, share} <- source.at,
                index <- takers.(inside.(window)),
                do: {index, share}

          scattered =
            Reference.new(x.type, x.shape, fn index ->
              Enum.sum(for {^index, share} <- shares, do: share)
            end)

          assert_gives(
            scattered,
            [x, source],
            queue,
            &Array.window_scatter(&1, &2, lengths, name, options)
          )
        end
      end
    end

    test "convolution with stride, padding, dilation and groups", %{queue: queue} do
      for {type, input, kernel, options} <- [
            {{:f, 32}, [2, 3, 6, 5], [5, 3, 3, 2],
             [strides: [1, 1], dilations: [1, 1], padding: [{0, 0}, {0, 0}], groups: 1]},
            {{:f, 32}, [2, 4, 7, 6], [8, 2, 2, 3],
             [strides: [2, 1], dilations: [2, 1], padding: [{1, 2}, {-1, 1}], groups: 2]},
            {{:s, 32}, [1, 3, 5], [3, 1, 3],
             [strides: [1], dilations: [1], padding: [{2, 2}], input_dilations: [2], groups: 3]}
          ] do
        {x, kernel} = {random_tensor(type, input), random_tensor(type, kernel)}

        assert_gives(
          convolution(x, kernel, options),
          [x, kernel],
          queue,
          &Array.conv(&1, &2, options)
        )
      end
    end
  end

  test ":same keeps a window for each stride, and a mean counts the padding" do
    x = Array.from_list([2, 4, 6, 8, 10], :s32)
    assert list(Array.window_reduce(x, {2}, :mean, strides: 2, padding: :same)) == [3, 7, 5]
    assert list(Array.window_reduce(x, {3}, {"a | b", 0}, padding: :same)) == [6, 6, 14, 14, 10]

    assert list(Array.window_scatter(x, Array.from_list([2, 4], :f32), {2}, :mean, strides: 2)) ==
             [1, 1, 2, 2, 0]
  end

  test "padding never takes a gradient, and NaN does" do
    x = Array.from_list([:neg_infinity, 1, :nan], :f32)
    options = [strides: 2, padding: [{1, 0}]]
    assert list(Array.window_reduce(x, {2}, :max, options)) == [:neg_infinity, :nan]

    assert list(Array.window_scatter(x, Array.from_list([5, 7], :f32), {2}, :max, options)) == [
             5,
             0,
             7
           ]
  end

  test "windows that do not fit are refused" do
    {x, images} = {Array.zeros({4, 4}, :f32), Array.zeros({1, 4, 5}, :f32)}

    for {call, words} <- [
          {fn -> Array.window_reduce(x, {2}, :max) end, ["the window", "{4, 4}"]},
          {fn -> Array.window_reduce(x, {5, 1}, :max) end, ["reaches over 5", "has 4"]},
          {fn -> Array.window_reduce(x, {2, 2}, :max, strides: 0) end, ["strides"]},
          {fn -> Array.window_scatter(x, x, {2, 2}, :max) end, ["source", "{3, 3}"]},
          {fn -> Array.conv(images, Array.zeros({2, 3, 2}, :f32)) end,
           ["{1, 4, 5}", "{2, 3, 2}"]},
          {fn -> Array.conv(images, Array.zeros({3, 2, 2}, :f32), groups: 2) end, ["2 groups"]}
        ],
        do: assert_refused(call, words)
  end
end
