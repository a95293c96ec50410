defmodule CheckTest do
  use Support.Case

  import ExUnit.CaptureIO

  @moduletag timeout: 600_000

  # The worker inherits the variables. This VM has loaded its driver already, and does not see them.
  defp with_env(variables, fun) do
    before = for {name, _} <- variables, do: {name, System.get_env(name)}
    System.put_env(variables)

    try do
      fun.()
    after
      for {name, value} <- before,
          do: if(value, do: System.put_env(name, value), else: System.delete_env(name))
    end
  end

  # The command adds to those that the suite runs under, so that the device keeps its filter.
  defp with_layer(command, fun) do
    commands = Enum.join(List.wrap(System.get_env("OPENCL_TEST_LAYER")) ++ [command], ";")
    with_env([{"OPENCL_LAYERS", Layer.library()}, {"OPENCL_TEST_LAYER", commands}], fun)
  end

  defp check(options), do: with_io(fn -> :opencl.check(options) end)

  # The exit status, the report, and the standard error.
  defp task(arguments) do
    run = fn ->
      try do
        :ok = Mix.Tasks.Opencl.Check.run(arguments)
        0
      catch
        :exit, {:shutdown, status} -> status
      end
    end

    {{status, report}, errors} = with_io(:stderr, fn -> with_io(run) end)
    {status, report, errors}
  end

  defp named(report, verdict),
    do: for([_, name] <- Regex.scan(~r/^  #{verdict} +(\w+)/m, report), do: name)

  defp documented do
    [_, table] = Regex.run(~r/^\| Checks \|.*?\n(.*?)\n\n/ms, File.read!("docs/check.md"))

    for [_, cell] <- Regex.scan(~r/^\| (.*?) \|/m, table),
        [_, name] <- Regex.scan(~r/`(\w+)`/, cell),
        do: name
  end

  test "every documented check passes, and fails once the driver corrupts its reads", %{
    device: device
  } do
    info = OpenCL.info!(device)
    lacking = if "cl_khr_fp64" in info.extensions, do: [], else: ["f64"]

    {status, report, _} = task(["--device", device.filter])
    assert status == 0, report
    assert {named(report, "ok"), named(report, "skipped")} == {documented() -- lacking, lacking}
    assert report =~ info.driver_version and report =~ "OTP #{System.otp_release()}"
    assert report =~ ~r/latency +\d+ us.*\n.*bandwidth +[\d.]+ GB\/s.*\n.*ticker +[\d.]+ ms/

    {status, report, errors} = with_layer("corrupt", fn -> task(["--device", device.filter]) end)
    assert status == 1
    assert named(report, "FAILED") == documented() -- lacking
    assert report =~ ~r/transfers +a buffer .*: byte \d+ is \d+, and should be \d+/
    assert errors =~ "transfers on #{device.filter}"
  end

  test "a crash fails one check, and the next has a new worker" do
    {result, report} =
      with_layer("crash clEnqueueReadBufferRect", fn -> check(only: [:rectangles, :mappings]) end)

    assert {:error, %{reason: :check_failed}} = result
    assert {named(report, "FAILED"), named(report, "ok")} == {["rectangles"], ["mappings"]}
    assert report =~ "worker_lost"
  end

  test "a crash while the devices are listed is a failure that says what to try" do
    {result, _} = with_layer("crash clGetDeviceIDs", fn -> check([]) end)
    assert {:error, %{reason: :check_failed, message: message}} = result
    assert message =~ "OCL_ICD_VENDORS"
  end

  test "a driver's error is reported with its call" do
    {_, report} =
      with_layer("fail clEnqueueReadBufferRect -30 0 1", fn -> check(only: [:rectangles]) end)

    assert report =~ ~r/FAILED +rectangles .*-30, clEnqueueReadBufferRect/
  end

  test "a hang is killed, and after two the device's other checks are skipped" do
    {result, report} =
      with_layer("delay clCreateBuffer 600000", fn ->
        check(only: [:copies, :rectangles, :mappings], timeout: 5000)
      end)

    assert {:error, %{reason: :check_failed}} = result

    assert {named(report, "HUNG"), named(report, "skipped")} ==
             {["copies", "rectangles"], ["mappings"]}
  end

  @tag needs: :pocl_cpu
  test "each device is checked, unless one is chosen" do
    with_env(two_devices(), fn ->
      assert {:ok, both} = check(only: [:mappings])
      assert both =~ ~r/Checking opencl:cpu:0.*Checking opencl:cpu:1.*2 passed/s
      assert {:ok, one} = check(only: [:mappings], device: "cpu:1")
      assert one =~ ~r/Checking opencl:cpu:1.*1 passed/s
    end)
  end

  test "having no device is a failure" do
    {status, report, _} = with_env([{"OCL_ICD_VENDORS", scratch()}], fn -> task([]) end)
    assert status == 1
    assert report =~ "There is no OpenCL device"
  end

  test "a caller's own checks pass only by saying so" do
    checks = [
      good: fn %Queue{} -> :ok end,
      absent: fn _ -> {:skipped, "not here"} end,
      vague: fn _ -> true end,
      raising: fn _ -> raise "inside" end
    ]

    assert {{:error, _}, report} = check(checks: checks, only: Keyword.keys(checks))
    assert named(report, "FAILED") == ["vague", "raising"]
    assert report =~ "1 passed, 2 failed, 1 skipped"
  end

  test "bad options are refused, with the status 2" do
    for {arguments, words} <- [
          {~w(--only srot), "sort"},
          {~w(--timeout -1), "timeout"},
          {~w(--fast), "--device"},
          {~w(--device quantum), "quantum"}
        ] do
      assert {2, _, errors} = task(arguments)
      assert errors =~ words
    end

    for options <- [[only: []], [only: [:sort | :fft]], [checks: [a: 1]], :all],
        do: assert({{:error, %{reason: :invalid_argument}}, ""} = check(options))
  end
end
