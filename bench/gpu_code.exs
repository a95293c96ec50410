Code.require_file("support.exs", __DIR__)

defmodule Bench.GpuCode do
  alias OpenCL.{Array, Device, Queue}

  @help """
  Usage: mix run bench/gpu_code.exs [--only REGEX]

  What can be known of the kernels for GPUs without one. They are planned for a device with 108
  compute units and 48 KiB of local memory.

  $CLANG, or clang, compiles them for AMD's gfx90a and NVIDIA's sm_80, with libclc from /usr/lib/clc
  or $LIBCLC. Debian has clang-19 and libclc-19. $PTXAS, or ptxas, gives NVIDIA's registers; NVIDIA
  has it on PyPI in nvidia-cuda-nvcc-cu12. The run fails if a kernel spills registers or keeps an
  array in memory, or if a product has no fused multiply-add.

  Oclgrind then runs them on small inputs, and counts the bytes that they load from global memory and
  store there. Those are shown as multiples of the input's size.
  """

  @gpu %{style: :groups, loops: :groups, units: 108, local_memory: 49_152, subgroups: :none}

  # Each has the type and the shape of its input, a smaller shape for Oclgrind, and the work.
  defp jobs do
    [
      {"2x", :f32, {2 ** 22}, {2 ** 14}, &Array.multiply(&1, 2)},
      {"sum", :f32, {2 ** 22}, {2 ** 16}, &Array.sum/1},
      {"argmax", :f32, {2 ** 22}, {2 ** 16}, &Array.argmax/1},
      {"scan", :f32, {2 ** 22}, {2 ** 15}, &Array.cumulative_sum/1},
      {"transpose", :f32, {2048, 2048}, {128, 128}, &Array.transpose/1},
      {"matmul", :f32, {2048, 2048}, {256, 256}, &Array.matmul(&1, &1)},
      {"matmul, transposed", :f32, {2048, 2048}, nil,
       &Array.matmul(&1, &1, contract: {[0], [1]})},
      {"matmul, 8 by 8", :f32, {8, 2 ** 18}, {8, 4096},
       &Array.matmul(&1, &1, contract: {[1], [1]})},
      {"conv, 3 x 3", :f32, {16, 64, 56, 56}, {1, 16, 32, 32}, &convolved/1},
      {"sort", :f32, {2 ** 22}, {2 ** 15}, &Array.sort/1},
      {"argsort", :f32, {2 ** 22}, nil, &Array.argsort/1},
      {"sort of rows of 10", :f32, {400_000, 10}, {1000, 10}, &Array.sort(&1, axis: 1)},
      {"FFT of rows of 1024", :c64, {4096, 1024}, {16, 1024}, &Array.fft/1},
      {"FFT of rows of 1000", :c64, {4096, 1000}, nil, &Array.fft/1},
      {"FFT", :c64, {2 ** 22}, {2 ** 16}, &Array.fft/1}
    ]
  end

  defp convolved(%{shape: {_, channels, _, _}} = x) do
    weights = Array.slice(Array.reshape(x, {:auto}), {0, 64 * channels * 9})
    Array.conv(x, Array.reshape(weights, {64, channels, 3, 3}), padding: :same)
  end

  def main do
    options = Bench.options(@help, only: :string, simulate: :string)

    if name = options[:simulate] do
      {_, type, _, shape, fun} = List.keyfind(jobs(), name, 0)
      # With one compute unit, the small input is cut up as a large one is for many.
      x = input(type, shape, %{@gpu | units: 1, local_memory: 32_768})
      {Array.jit(fun).(x), Queue.finish!(x.queue)}
    else
      only = Regex.compile!(Keyword.get(options, :only, ""))
      rows = for job <- jobs(), elem(job, 0) =~ only, do: Bench.with_folder(&row(job, &1))
      compiled = ["AMD registers", "FMA", "wide loads", "NVIDIA registers", "FMA", "wide loads"]
      Bench.table([["work", "launches" | compiled] ++ ["loaded", "stored"] | rows])
    end
  end

  defp input(type, shape, profile) do
    queue = Queue.new!(Device.default!())
    :ok = :opencl_target.override(queue, Map.put(profile, :choices, %{}))
    count = Tuple.product(shape) * if(type == :c64, do: 2, else: 1)

    bytes =
      :binary.copy(
        for(n <- 1..4099, into: <<>>, do: <<:math.sin(n)::float-32-native>>),
        div(count, 4099) + 1
      )

    Array.from_binary(binary_part(bytes, 0, 4 * count), type, shape: shape, queue: queue)
  end

  defp row({name, type, shape, small, fun}, folder) do
    Bench.progress(name)
    %{queue: queue, graph: graph} = :opencl_jit.trace(fun, [input(type, shape, @gpu)])
    %{segments: [{:stretch, %{steps: steps}}]} = :opencl_plan.new(queue, graph)
    launches = for {_, %{} = step} <- steps, do: step

    figures =
      for {step, number} <- Enum.with_index(Enum.uniq_by(launches, & &1.program)) do
        path = Path.join(folder, "#{number}.cl")

        program =
          Map.update!(step.program, :defines, &[{:GROUP, Enum.product(step.group_size)} | &1])

        File.write!(path, :opencl_source.text(program))
        amd(name, path) ++ nvidia(name, path)
      end

    [_, of_amd, _, _, of_nvidia, _] = most = Enum.zip_with(figures, &Enum.max/1)
    if name =~ ~r/matmul|conv/ and min(of_amd, of_nvidia) < 64, do: raise("#{name} is not fused")
    [name | Enum.map([length(launches) | most], &"#{&1}")] ++ traffic(name, type, small)
  end

  defp amd(name, path) do
    text = compile(path, "amdgcn-mesa-mesa3d", "-mcpu=gfx90a", "gfx90a-amdgcn-mesa-mesa3d.bc")
    if figure(text, ~r/ScratchSize: (\d+)/) > 0, do: raise("#{name} spills on AMD")
    fused = count(text, ~r/v_fmac?_f32/) + 2 * count(text, ~r/v_pk_fma_f32/)
    [figure(text, ~r/TotalNumVgprs: (\d+)/), fused, count(text, ~r/global_load_dwordx4/)]
  end

  defp nvidia(name, path) do
    text = compile(path, "nvptx64-nvidia-nvcl", "-march=sm_80", "nvptx64--nvidiacl.bc")
    File.write!(path <> ".ptx", text)
    report = run("PTXAS", "ptxas", ["-v", "-arch=sm_80", path <> ".ptx", "-o", path <> ".cubin"])
    if figure(report, ~r/(\d+) bytes stack frame/) > 0, do: raise("#{name} spills on NVIDIA")

    [figure(report, ~r/Used (\d+) registers/)] ++
      for pattern <- [~r/fma\.rn\.f32/, ~r/ld\.global\S*\.v4\.f32/], do: count(text, pattern)
  end

  defp compile(path, target, processor, library) do
    library = Path.join(System.get_env("LIBCLC", "/usr/lib/clc"), library)

    run("CLANG", "clang", [
      ~w(-x cl -cl-std=CL1.2 -cl-single-precision-constant -O3 -S -w -nogpulib -o - -target),
      [target, processor, "-Xclang", "-mlink-builtin-bitcode", "-Xclang", library, path]
    ])
  end

  defp traffic(_, _, nil), do: ["", ""]

  defp traffic(name, type, shape) do
    script = ["-pa", Path.dirname(:code.which(:opencl)), __ENV__.file, "--simulate", name]

    driver =
      Enum.find_value(
        ~w(/usr/lib /usr/lib/oclgrind /usr/local/lib),
        &List.first(Path.wildcard("#{&1}/liboclgrind-rt-icd.so"))
      )

    driver || Bench.usage_error("Oclgrind is not installed")
    env = [{"OCL_ICD_VENDORS", driver}, {"OCLGRIND_INST_COUNTS", "1"}]
    counts = run("ELIXIR", "elixir", script, env)
    size = Tuple.product(shape) * if(type == :c64, do: 8, else: 4)

    for word <- ~w(load store) do
      found = Regex.scan(~r/#{word} global \((\d+) bytes\)/, String.replace(counts, ",", ""))
      if found == [], do: raise("Oclgrind counted no #{word} for #{name}")
      Bench.number(Enum.sum(for [_, bytes] <- found, do: String.to_integer(bytes)) / size, 2)
    end
  end

  defp run(variable, usual, arguments, env \\ []) do
    program = System.find_executable(System.get_env(variable, usual))
    program || Bench.usage_error("#{usual} is missing; see --help")

    case System.cmd(program, List.flatten(arguments), stderr_to_stdout: true, env: env) do
      {output, 0} -> output
      {output, _} -> raise "#{usual} failed: #{output}"
    end
  end

  # The greatest, since each function has its own.
  defp figure(text, pattern),
    do: Enum.max(for [_, digits] <- Regex.scan(pattern, text), do: String.to_integer(digits))

  defp count(text, pattern), do: length(Regex.scan(pattern, text))
end

Bench.GpuCode.main()
