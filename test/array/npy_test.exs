defmodule Array.NpyTest do
  use Support.ArrayCase

  # A file laid out as NumPy's format says.
  defp npy(type, shape, data, options \\ []) do
    version = options[:version] || 1
    order = if options[:fortran], do: "True", else: "False"
    text = "{'descr': #{type}, 'fortran_order': #{order}, 'shape': #{shape}, }"
    bits = if version == 1, do: 16, else: 32

    header =
      text <>
        String.duplicate(" ", Integer.mod(-(byte_size(text) + 9 + div(bits, 8)), 64)) <> "\n"

    <<0x93, "NUMPY", version, 0, byte_size(header)::size(bits)-little, header::binary,
      data::binary>>
  end

  defp load(bytes) do
    path = Path.join(scratch(), "x.npy")
    File.write!(path, bytes)
    Array.load(path)
  end

  defp loaded(bytes) do
    assert {:ok, array} = load(bytes)
    {array.type, list(array)}
  end

  @tag :oclgrind
  test "every version, byte order and order of axes" do
    for version <- 1..3, {order, numbers} <- [{false, 1..6}, {true, [1, 4, 2, 5, 3, 6]}] do
      options = [version: version, fortran: order]
      little = for n <- numbers, into: <<>>, do: <<-n::16-little>>
      big = for n <- numbers, into: <<>>, do: <<n::float-32-big, -n::float-32-big>>

      assert loaded(npy("'<i2'", "(2, 3)", little, options)) ==
               {{:s, 16}, [[-1, -2, -3], [-4, -5, -6]]}

      assert loaded(npy("'>c8'", "(2, 3)", big, options)) ==
               {{:c, 64}, [[{1, -1}, {2, -2}, {3, -3}], [{4, -4}, {5, -5}, {6, -6}]]}
    end

    assert loaded(npy("'>u8'", "()", <<2 ** 63 + 2::64-big>>)) == {{:u, 64}, 2 ** 63 + 2}
    assert loaded(npy("'>f2'", "(1,)", <<1.5::float-16-big>>)) == {{:f, 16}, [1.5]}
    assert loaded(npy("'|b1'", "(3,)", <<1, 0, 1>>)) == {{:u, 8}, [1, 0, 1]}
    assert loaded(npy("'>f4'", "(2, 0)", <<>>, fortran: true)) == {{:f, 32}, [[], []]}
  end

  test "what is saved is what NumPy reads, and loads again" do
    path = Path.join(scratch(), "größe [1].npy")
    x = Array.from_list([[1, 2, 3], [4, 5, 6]], :s32)
    assert Array.save(Array.slice(x, [:all, 2..0//-2]), path) == :ok

    assert <<0x93, "NUMPY", 1, 0, size::16-little, header::binary-size(size), data::binary>> =
             File.read!(path)

    assert {rem(10 + size, 64), data} == {0, ints([3, 1, 6, 4])}

    assert header =~
             ~r/^\{'descr': '<i4', 'fortran_order': False, 'shape': \(2, 2,? ?\),? ?\} *\n$/

    for type <- ~w(u8 s8 u16 s64 f16 f32 c64)a, shape <- [{}, {0}, {3}, {2, 1, 2}] do
      array = Array.full(shape, 7, type)
      Array.save!(array, path)
      assert Reference.contents(Array.load!(path)) == Reference.contents(array)
    end

    assert File.ls!(Path.dirname(path)) == [Path.basename(path)]
  end

  test "a file that is cut anywhere is refused" do
    whole = npy("'<f4'", "(2,)", floats([1, 2]))

    for size <- 6..(byte_size(whole) - 1),
        do: assert_error(load(binary_part(whole, 0, size)), :invalid_file, ["x.npy", "cut short"])
  end

  test "what is no array of numbers is named" do
    for {bytes, words} <- [
          {"", "does not begin"},
          {"1,2,3\n", "does not begin"},
          {"PK\x03\x04" <> pattern(100), ".npz"},
          {npy("'|O'", "(1,)", pattern(100)), "Python objects"},
          {npy("'<U3'", "(1,)", pattern(12)), "<U3"},
          {npy("'<f16'", "(1,)", pattern(16)), "<f16"},
          {npy("[('a', '<i4')]", "(1,)", pattern(4)), "structured"},
          {npy("'<i4'", "(1,)", pattern(4), version: 4), "version is 4.0"},
          {npy("'<i4'", "(-1,)", pattern(4)), "header"},
          {npy("'<i4'", String.duplicate("(", 4000), pattern(4)), "structured"},
          {npy("'<i4'", "(1,)" <> String.duplicate(" ", 20_000), pattern(4)), "more than 10000"}
        ],
        do: assert_error(load(bytes), :invalid_file, words)
  end

  test "a size beyond the device is refused from the header alone" do
    assert_error(load(npy("'<f4'", "(1000000, 1000000)", <<>>)), :invalid_buffer_size, [
      "4000000000000 bytes"
    ])

    assert {:error, %Error{message: message}} =
             load(npy("'<f4'", "(#{2 ** 62}, #{2 ** 62})", <<>>))

    assert message =~ "shape"
  end

  test "a path that cannot be used is named, and nothing is lost" do
    folder = scratch()
    path = Path.join(folder, "x.npy")
    assert_error(Array.load(path), :enoent, path)
    assert_error(Array.load(folder), :invalid_file, "not a regular file")
    assert_error(Array.save(Array.zeros(1, :u8), Path.join(path, "y.npy")), :enoent, "y.npy")

    File.write!(path, "earlier")

    assert_error(
      Array.save(Array.zeros(1, :bf16), path),
      :invalid_argument,
      "as_type(array, :f32)"
    )

    assert {File.ls!(folder), File.read!(path)} == {["x.npy"], "earlier"}
  end
end
