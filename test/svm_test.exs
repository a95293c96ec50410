defmodule SvmTest do
  use Support.Case

  @moduletag needs: :coarse_svm

  test "coarse-grained memory serves commands, kernels and mappings", %{queue: queue} do
    x = Buffer.from_binary!(queue, ints([1, 2, 3]), svm: :coarse)
    OpenCL.launch!(queue, kernel(queue, add_source()), [x, 10], global_size: 3)
    Mapping.open!(x, [], &Mapping.write!(&1, ints([0])))
    assert read_ints(x) == [0, 12, 13]
    assert OpenCL.info!(x, :uses_svm_pointer)
    assert_error(Mapping.new(x, live: true), :invalid_argument, "fine-grained")
  end

  test "a kernel follows a pointer stored in memory", %{queue: queue} do
    follow = kernel(queue, "kernel void follow(global ulong *p) { *(global int *)p[0] += 5; }")
    target = Buffer.from_binary!(queue, ints([1, 2]), svm: :coarse)
    pointer = Buffer.from_binary!(queue, <<Buffer.address!(target) + 4::64-native>>, svm: :coarse)
    OpenCL.launch!(queue, follow, [pointer], global_size: 1, svm: [target])
    assert read_ints(target) == [1, 7]

    plain = Buffer.new!(queue, 4)
    assert_error(Buffer.address(plain), :invalid_argument, "svm")

    assert_error(
      OpenCL.launch(queue, follow, [pointer], global_size: 1, svm: [plain]),
      :invalid_argument,
      "svm"
    )
  end

  @tag needs: :fine_svm
  test "memory with atomics is given where the device has them", %{queue: queue, device: device} do
    result = Buffer.from_binary(queue, ints([7]), svm: :atomics)

    if :atomics in OpenCL.info!(device, :svm_capabilities) do
      assert {:ok, x} = result
      assert Mapping.read!(Mapping.new!(x, live: true)) == ints([7])
    else
      assert_error(result, :unsupported, ["atomics", device.name])
    end
  end

  @tag needs: :fine_svm
  test "fine-grained memory stays mapped while kernels use it", %{queue: queue} do
    x = Buffer.new!(queue, 8, svm: :fine)
    live = Mapping.new!(x, live: true)
    Mapping.write!(live, ints([5]), offset: 4)
    queue |> OpenCL.launch!(kernel(queue, add_source()), [x, 1], global_size: 2) |> Event.await!()
    OpenCL.release!(x)
    assert Mapping.read!(live) == ints([1, 6])
    Mapping.unmap!(live)
    assert_error(Mapping.read(live), :released)
  end
end
