defmodule Array.ProductsTest do
  use Support.ArrayCase

  # A product in Einstein's notation, with a letter for each axis.
  defp einsum(a, of_a, b, of_b, kept) do
    sizes = Map.new(Enum.zip(of_a ++ of_b, a.shape ++ b.shape))
    summed = Map.keys(sizes) -- kept

    Reference.new(Reference.merge(a.type, b.type), Enum.map(kept, &sizes[&1]), fn index ->
      Enum.sum(
        for rest <- Reference.indices(Enum.map(summed, &sizes[&1])) do
          at = Map.new(Enum.zip(kept ++ summed, index ++ rest))
          a.at[Enum.map(of_a, &at[&1])] * b.at[Enum.map(of_b, &at[&1])]
        end
      )
    end)
  end

  in_each_style do
    test "batches, and any axes contracted", %{queue: queue} do
      sizes = %{?b => 3, ?c => 2, ?i => 5, ?j => 18, ?k => 7, ?l => 2, ?z => 0}

      for {of_a, of_b, kept, options} <- [
            {~c"bik", ~c"bkj", ~c"bij", []},
            {~c"cbik", ~c"bkj", ~c"cbij", []},
            {~c"bik", ~c"kj", ~c"bij", []},
            {~c"bik", ~c"k", ~c"bi", []},
            {~c"biz", ~c"bzj", ~c"bij", []},
            {~c"ki", ~c"jk", ~c"ij", [contract: {[0], [1]}]},
            {~c"ilbk", ~c"kjbl", ~c"bij", [contract: {[1, 3], [3, 0]}, batch: {[2], [2]}]},
            {~c"i", ~c"k", ~c"ik", [contract: {[], []}]}
          ] do
        [a, b] = for axes <- [of_a, of_b], do: random_tensor({:f, 32}, Enum.map(axes, &sizes[&1]))

        assert_gives(
          einsum(a, of_a, b, of_b, kept),
          [a, b],
          queue,
          &Array.matmul(&1, &2, options)
        )
      end
    end

    test "16-bit floats are summed in 32 bits", %{queue: queue} do
      {a, b} =
        {random_tensor({:bf, 16}, [3, 300], 1..3), random_tensor({:bf, 16}, [300, 2], 1..3)}

      assert_gives(einsum(a, ~c"ik", b, ~c"kj", ~c"ij"), [a, b], queue, &Array.matmul/2)
    end

    test "triangular_solve reads one triangle, on either side", %{queue: queue} do
      for {size, lower, transpose, left} <- [
            {4, true, false, true},
            {4, false, false, true},
            {4, true, true, true},
            {4, false, true, false},
            {70, true, false, false}
          ] do
        # Whole numbers and a diagonal of ones, so that every step is exact.
        triangle =
          Reference.new({:f, 32}, [2, size, size], fn [_, i, j] ->
            if i == j,
              do: Enum.random([1, -1]),
              else: if(i > j == lower, do: Enum.random(-2..2), else: 0)
          end)

        littered =
          Reference.new({:f, 32}, triangle.shape, fn [_, i, j] = index ->
            if i == j or i > j == lower, do: triangle.at[index], else: :nan
          end)

        {of_x, of_b} = if left, do: {~c"bkj", ~c"bij"}, else: {~c"bjk", ~c"bji"}
        x = random_tensor({:f, 32}, if(left, do: [2, size, 3], else: [2, 3, size]))
        b = einsum(triangle, if(transpose == left, do: ~c"bki", else: ~c"bik"), x, of_x, of_b)

        solve =
          &Array.triangular_solve(&1, &2, lower: lower, transpose: transpose, left_side: left)

        for way <- [solve, Array.jit(solve)] do
          got = way.(Reference.upload(littered, queue), Reference.upload(b, queue))
          assert_close(List.flatten(list(got)), Reference.flat(x))
        end
      end
    end
  end

  test "axes that do not pair up are named" do
    {a, b} = {Array.zeros({2, 3, 4}, :f32), Array.zeros({3, 4, 2}, :f32)}
    assert_refused(fn -> Array.matmul(a, b) end, ["batch", "{2}", "{3}"])

    assert_refused(fn -> Array.matmul(a, b, contract: {[0], [0]}) end, [
      "axis 0 of a",
      "sizes differ"
    ])

    assert_refused(fn -> Array.matmul(a, b, batch: {[0], [2]}) end, ["needs the option :contract"])

    assert_refused(fn -> Array.triangular_solve(a, b) end, ["square", "{2, 3, 4}"])
  end
end
