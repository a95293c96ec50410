caches = Path.join(System.tmp_dir!(), "cl_test_caches_#{System.pid()}")
System.put_env("OPENCL_CACHE_DIR", Path.join(caches, "programs"))
# A search in the background would take memory and time from the tests that measure those.
System.put_env("OPENCL_TUNE", "false")
# On a busy machine any build may be slow enough to be logged, here or in a VM that a test starts.
Application.put_env(:cl, :log_builds_after, :infinity)
System.put_env("ERL_AFLAGS", "#{System.get_env("ERL_AFLAGS")} -cl log_builds_after infinity")
System.at_exit(fn _ -> File.rm_rf(caches) end)

unless Path.basename(:code.lib_dir(:cl)) == "cl" and
         function_exported?(Code.ensure_loaded!(:cl), :noop_, 0) do
  raise "the tests would run against another cl, in #{:code.lib_dir(:cl)}"
end

device = OpenCL.Device.default!()
info = OpenCL.info!(device)
pocl? = info.platform.name == "Portable Computing Language"
rusticl? = info.platform.name == "rusticl"
svm = Map.get(info, :svm_capabilities, [])

# A test tagged `needs: feature` is skipped, with the reason, where the feature is missing.
features = [
  images: info.image_support,
  pipes: Map.get(info, :max_pipe_args, 0) > 0,
  f16: "cl_khr_fp16" in info.extensions,
  f64: "cl_khr_fp64" in info.extensions,
  atomics64: "cl_khr_int64_extended_atomics" in info.extensions,
  coarse_svm: :coarse_grain_buffer in svm,
  fine_svm: :fine_grain_buffer in svm,
  spirv: Map.get(info, :il_version, []) != [] and System.find_executable("spirv-as") != nil,
  images_from_buffers: Map.get(info, :image_pitch_alignment, 0) > 0,
  images_over_sub_buffers: info.image_support and not pocl? and not rusticl?,
  debian_pocl: pocl? and info.driver_version =~ "debian",
  sub_devices: :equally in info.partition_properties and info.max_compute_units > 1,
  clocks: Map.get(OpenCL.info!(info.platform), :host_timer_resolution, 0) > 0,
  sub_groups: Map.get(info, :max_num_sub_groups, 0) > 0,
  out_of_order: :out_of_order_exec_mode_enable in info.queue_properties,
  exact_division: :correctly_rounded_divide_sqrt in info.single_fp_config,
  large_buffers: info.max_mem_alloc_size > 2_200_000_000,
  pocl: pocl?,
  pocl_cpu: pocl? and device.type == :cpu,
  rusticl: rusticl?,
  intel_cpu: info.platform.name =~ "Intel" and device.type == :cpu,
  # PoCL takes half a second for each program.
  quick_compiler: not pocl?,
  # Rusticl's log of a successful build is empty.
  build_warnings: not rusticl?,
  two_platforms: length(OpenCL.Platform.list()) > 1,
  # A loader beside the VM comes before LD_LIBRARY_PATH, so it cannot be hidden.
  system_loader: not File.exists?(Path.join(:code.root_dir(), "../libOpenCL.so.1")),
  clinfo: System.find_executable("clinfo") != nil and length(OpenCL.Device.list()) == 1,
  graphviz: System.find_executable("dot") != nil,
  jq: System.find_executable("jq") != nil,
  erlang_cl: Support.VM.erlang_cl() != nil
]

missing = for {feature, false} <- features, do: feature
IO.puts("Testing on #{info.platform.name}, #{info.version}, driver #{info.driver_version}")
IO.puts("Skipping the tests that need what is missing here: #{inspect(missing)}")

ExUnit.start(
  exclude: Enum.map(missing, &{:needs, &1}),
  assert_receive_timeout: 10_000,
  timeout: 120_000
)
