defmodule PointerTest do
  @moduledoc "An array that is given to a pointer of another type."
  use Support.ArrayCase

  # ExUnit's own capture depends on how Elixir's Logger is set up.
  def log(%{msg: {format, words}}, %{config: test}),
    do: send(test, {:logged, to_string(:io_lib.format(format, words))})

  def log(_, _), do: :ok

  defp launch(queue, type, array_type, preamble \\ "") do
    kernel = kernel(queue, preamble <> "\nkernel void k(int n, global #{type} *a) {}")
    OpenCL.launch(queue, kernel, [1, Array.zeros(16, array_type, queue: queue)], global_size: 1)
  end

  test "runs, with one warning for each kernel and parameter" do
    VM.run(fn ->
      :logger.remove_handler(:default)
      :logger.add_handler(:test, __MODULE__, %{config: self()})
      queue = new_queue()
      copy = "kernel void copy(global const float *from, global float *to) { *to = *from; }"
      {from, to} = {array([7], :s32, queue), Array.zeros(1, :u32, queue: queue)}
      for _ <- 1..3, do: OpenCL.launch!(queue, kernel(queue, copy), [from, to], global_size: 1)
      assert list(to) == [7]

      assert_received {:logged,
                       "argument 0 (float* from) of kernel copy points to float, but the array has s32" <>
                         _}

      assert_received {:logged, "argument 1 (float* to)" <> _}
      refute_received _

      :ok = :logger.set_application_level(:cl, :error)
      other = kernel(queue, String.replace(copy, "copy", "other"))
      OpenCL.launch!(queue, other, [from, to], global_size: 1)
      refute_received _
    end)
  end

  describe "in checked mode" do
    setup do
      Application.put_env(:cl, :checked, true)
      on_exit(fn -> Application.delete_env(:cl, :checked) end)
    end

    @tag needs: :f64
    test "doubles are refused for floats", %{queue: queue} do
      assert_error(launch(queue, "float", :f64), :invalid_argument, [
        "argument 1",
        "f64",
        "as_type"
      ])
    end

    test "another kind or width is refused, through a typedef too", %{queue: queue} do
      for {type, given} <- [{"float", :s32}, {"uchar", :s32}, {"int4", :s64}, {"real", :u32}] do
        refusal = launch(queue, type, given, "typedef float real;")
        assert_error(refusal, :invalid_argument, "has :#{given}")
      end
    end

    test "signs, vectors, complex parts, structs and void are not", %{queue: queue} do
      preamble = "typedef float real; struct pair { int a, b; };"

      for {type, given} <- [
            {"uint", :s32},
            {"float4", :f32},
            {"float", :c64},
            {"const real", :f32},
            {"half", :f16},
            {"struct pair", :f32},
            {"void", :u8}
          ],
          do: assert({:ok, _} = launch(queue, type, given, preamble))
    end
  end
end
