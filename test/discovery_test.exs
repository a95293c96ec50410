defmodule DiscoveryTest do
  @moduledoc "Which device is the default, and what is said of a driver that the loader cannot see."
  use Support.Case, async: true

  defp default_of(kinds, env \\ []) do
    commands = for {index, kind} <- kinds, do: "device #{index} #{kind}"

    Layer.run([env: two_devices() ++ env, commands: commands], fn ->
      default = Device.default!()
      assert OpenCL.describe_devices() =~ "#{default.filter}  #{default.name} (default)"
      {Enum.find_index(Device.list(), &(&1 == default)), default.filter}
    end)
  end

  @tag needs: :pocl
  test "the default is a discrete GPU, then an integrated one, then a CPU" do
    assert default_of([{0, :integrated}, {1, :gpu}]) == {1, "opencl:gpu:1"}
    assert default_of([{0, :gpu}, {1, :integrated}]) == {0, "opencl:gpu:0"}
    assert default_of([{0, :gpu}, {1, :gpu}]) == {0, "opencl:gpu:0"}
    assert default_of([{1, :integrated}]) == {1, "opencl:gpu:0"}
  end

  @tag needs: :pocl
  test "a filter still counts GPUs as they are listed" do
    kinds = [{0, :integrated}, {1, :gpu}]
    assert default_of(kinds, [{"OPENCL_DEVICE", "gpu"}]) == {0, "opencl:gpu:0"}
  end

  defp folder_with(files) do
    folder = Path.join(scratch(), "the user's files")
    File.mkdir!(folder)
    for {name, text} <- files, do: File.write!(Path.join(folder, name), text)
    folder
  end

  defp library_path(folder),
    do: {"LD_LIBRARY_PATH", "#{folder}:#{System.get_env("LD_LIBRARY_PATH")}"}

  defp only(libraries, vendors),
    do: [library_path(libraries), {"OCL_ICD_VENDORS", vendors}, {"OCL_ICD_FILENAMES", ""}]

  defp report(env), do: VM.run([env: env], &OpenCL.describe_devices/0)

  # The commands in a report that register a library of these tests.
  defp remedies(report), do: Regex.scan(~r/^  (mkdir .*echo '[^>]*cl_test_.*)$/m, report)

  test "a vendor's library without its .icd file is explained, until the remedy has been run" do
    drivers = [
      {"NVIDIA's", "libnvidia-opencl.so.1", "nvidia.icd"},
      {"AMD's", "libamdocl64.so", "amdocl64.icd"},
      {"Intel's", "libigdrcl.so", "intel.icd"},
      {"Mesa's", "libRusticlOpenCL.so.1", "rusticl.icd"}
    ]

    names = ["libnvidia-opencl.so.550.54" | Enum.map(drivers, &elem(&1, 1))]
    libraries = folder_with(for name <- names, do: {name, ""})
    vendors = Path.join(folder_with([]), "vendors")
    before = report(only(libraries, vendors))
    for [_, command] <- remedies(before), do: {"", 0} = System.shell(command)

    for {vendor, library, file} <- drivers do
      assert before =~ ~r/^#{vendor} OpenCL driver.* no .icd file in \Q#{vendors}\E names it/m
      assert File.read!(Path.join(vendors, file)) == Path.join(libraries, library) <> "\n"
    end

    assert before =~ "RUSTICL_ENABLE"
    refute report(only(libraries, vendors)) =~ "no .icd file"
  end

  test "the error of a machine with no device explains it too" do
    env = only(folder_with([{"libnvidia-opencl.so.1", ""}]), scratch())
    assert_error(VM.run([env: env], &Device.default/0), :device_not_found, "nvidia.icd")
  end

  test "an .icd file whose driver does not load is named when there is no device" do
    vendors = folder_with([{"made up.icd", "libcl_test_é.so\n"}, {"damaged.icd", <<255, 254>>}])
    error = VM.run([env: only(scratch(), vendors)], &Device.default/0)
    said = "#{vendors}/made up.icd names the driver 'libcl_test_é.so', which gave no platform"
    assert_error(error, :device_not_found, said)
    assert_error(error, :device_not_found, "damaged.icd names the driver")
  end

  @tag needs: :debian_pocl
  test "PoCL without a cache folder is explained" do
    below_a_file = Path.join(folder_with([{"file", ""}]), "file/below")
    env = [{"OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"}, {"POCL_CACHE_DIR", below_a_file}]

    assert_error(
      VM.run([env: env], &Device.default/0),
      :device_not_found,
      "HOME or POCL_CACHE_DIR"
    )
  end

  @tag needs: :debian_pocl
  test "a vendor's driver that does not load is named beside working devices" do
    pocl = {"pocl.icd", File.read!("/etc/OpenCL/vendors/pocl.icd")}
    vendors = folder_with([pocl, {"nvidia.icd", "/cl_test/libnvidia-opencl.so.1\n"}])
    report = report(only(scratch(), vendors))
    assert report =~ ~r/\(default\)\n.*nvidia.icd names the driver .* --gpus/s
    refute report =~ "pocl.icd"
  end

  @tag needs: :debian_pocl
  test "it is explained beside working devices, unless its platform is there or one driver was chosen" do
    libraries = folder_with([{"libamdocl64.so", ""}])
    vendors = folder_with([{"pocl.icd", File.read!("/etc/OpenCL/vendors/pocl.icd")}])
    env = only(libraries, vendors)
    assert report(env) =~ ~r/\(default\)\n.*[^\n]\n\nAMD's OpenCL driver is installed.*[^\n]\n\z/s

    Layer.run([env: env, commands: ["platform_name AMD Accelerated Parallel Processing"]], fn ->
      assert remedies(OpenCL.describe_devices()) == []
    end)

    chosen = report(only(libraries, Path.join(vendors, "pocl.icd")))
    assert {chosen =~ "(default)", remedies(chosen)} == {true, []}
  end
end
