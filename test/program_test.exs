defmodule ProgramTest do
  use Support.Case

  defp result_of(program, queue, arguments \\ []) do
    out = Buffer.new!(queue, 4)
    OpenCL.launch!(queue, Program.kernel!(program, :k), [out | arguments], global_size: 1)
    hd(read_ints(out))
  end

  defp returning(expression), do: "kernel void k(global int *out) { *out = #{expression}; }"

  test "options reach the compiler", %{queue: queue} do
    assert result_of(Program.build!(queue, returning("N"), options: "-D N=41+1"), queue) == 42
    assert result_of(Program.build!(queue, returning("N"), options: "-D N"), queue) == 1
  end

  test "source that does not compile gives the log", %{queue: queue} do
    error =
      assert_error(
        Program.build(queue, returning("missing_name")),
        :build_program_failure,
        "missing_name"
      )

    assert {error.code, error.call} == {-11, :clBuildProgram}
    assert error.log =~ "missing_name"

    assert_raise Error, ~r/missing_name/, fn ->
      Program.build!(queue, returning("missing_name"))
    end
  end

  test "bad options, names and source are errors", %{queue: queue} do
    assert {:error, %Error{code: code}} = Program.build(queue, returning(1), options: "-bogus")
    assert code in [-43, -11]
    program = Program.build!(queue, returning(1))

    for {result, words} <- [
          {Program.build(queue, ""), "empty"},
          {Program.build(queue, "kernel\0 void"), "NUL"},
          {Program.build(queue, :source), "source"},
          {Program.build(queue, returning(1), options: "-D\0X"), "NUL"},
          {Program.build(queue, returning(1), options: "-I"), "needs a value"},
          {Program.build(queue, returning(1), options: ~s(-I "open)), "quote"},
          {Program.kernel(program, "k\0"), "it has: k"},
          {Program.kernel(program, :other), ["other", "it has: k"]},
          {Program.from_binaries(queue, ["short"]), "too short"},
          {Program.link(queue, []), "no programs"},
          {Program.compile(queue, returning(1), headers: %{"../up.h" => "//"}), "relative path"}
        ] do
      assert_error(result, :invalid_argument, words)
    end

    assert {:error, %Error{call: _}} = Program.from_binaries(queue, [pattern(500)])
    assert_error(Program.build_file(queue, "missing.cl"), :enoent, "missing.cl")
  end

  test "files as editors save them build like clean ones", %{queue: queue} do
    text = "// größe ≥ 1\n#define ANSWER \\\n  42\n" <> returning("ANSWER") <> "\n"
    file = Path.join(scratch(), "k.cl")

    for saved <- [
          text,
          "\uFEFF" <> String.replace(text, "\n", "\r\n"),
          :unicode.characters_to_binary("\uFEFF" <> text, :utf8, {:utf16, :little}),
          String.replace(text, "größe ≥", <<"gr", 0xF6, 0xDF, "e">>)
        ] do
      File.write!(file, saved)
      assert result_of(Program.build_file!(queue, file), queue) == 42
      assert result_of(Program.build!(queue, saved), queue) == 42
    end

    assert result_of(Program.build!(queue, to_charlist(text)), queue) == 42
  end

  test "a file finds includes beside it, and its name is in messages but is never code", %{
    queue: queue
  } do
    folder = Path.join(scratch(), "my kernels")
    File.mkdir!(folder)
    File.write!(Path.join(folder, "answer.h"), "\uFEFF#define ANSWER 7\r\n")
    file = Path.join(folder, ~s(odd"\n#error name.cl))
    File.write!(file, ~s(#include "answer.h"\n) <> returning("ANSWER"))
    assert result_of(Program.build_file!(queue, file), queue) == 7

    File.write!(Path.join(folder, "broken.cl"), "\n\n" <> returning("oops"))

    assert_error(
      Program.build_file(queue, Path.join(folder, "broken.cl")),
      :build_program_failure,
      "broken.cl:3"
    )
  end

  test "binaries build again, and their pointers are still checked", %{queue: queue} do
    original = Program.build!(queue, "kernel void k(global int *out, int n) { *out = 2 * n; }")
    program = Program.from_binaries!(queue, OpenCL.info!(original, :binaries))
    assert result_of(program, queue, [{:int, 21}]) == 42

    launch =
      OpenCL.launch(queue, Program.kernel!(program, :k), [<<1::64>>, {:int, 1}], global_size: 1)

    assert_error(launch, :invalid_argument, "a buffer")
  end

  test "without the driver's parameter info, pointers are found and scalars need a type" do
    Layer.run(fn ->
      queue = new_queue()
      Layer.fail(:clGetKernelArgInfo, -19, times: 100)

      source =
        "kernel void k(global int *out, local int *tile, int n) { *tile = n; *out = *tile; }"

      program = Program.build!(queue, source, cache: false)
      assert result_of(program, queue, [{:local, 4}, {:int, 9}]) == 9
      launch = &OpenCL.launch(queue, Program.kernel!(program, :k), &1, global_size: 1)
      assert_error(launch.([nil, {:local, 4}, 9]), :invalid_argument, "{type, value}")
      assert_error(launch.([<<1::64>>, {:local, 4}, {:int, 9}]), :invalid_argument, "a buffer")
    end)
  end

  @tag needs: :images
  test "without the driver's parameter info, bytes never stand for an image or a sampler" do
    Layer.run(fn ->
      queue = new_queue()
      Layer.fail(:clGetKernelArgInfo, -19, times: 100)

      source = """
      kernel void k(global int *out, read_only image2d_t image, sampler_t sampler, long n) {
        *out = n + read_imagei(image, sampler, (int2)(0, 0)).x;
      }
      """

      program = Program.build!(queue, source, cache: false)
      image = Image.new!(queue, {1, 1}, {:rgba, :signed_int32}, data: ints([40, 0, 0, 0]))
      sampler = Sampler.new!(queue)
      assert result_of(program, queue, [image, sampler, {:long, 2}]) == 42

      for wrong <- [
            [<<1::64>>, sampler, {:long, 2}],
            [image, <<1::64>>, {:long, 2}],
            [image, sampler, <<1::64>>]
          ] do
        launch = OpenCL.launch(queue, Program.kernel!(program, :k), [nil | wrong], global_size: 1)
        assert_error(launch, :invalid_argument, "of kernel k")
      end
    end)
  end

  test "separate compilation, with headers and a library", %{queue: queue} do
    headers = %{"twice.h" => "int twice(int n);", "base.h" => "#define BASE 20"}

    main =
      Program.compile!(
        queue,
        ~s(#include "twice.h"\n#include "base.h"\n) <> returning("twice(BASE) + 2"),
        headers: headers
      )

    twice = Program.compile!(queue, "int twice(int n) { return N * n; }", options: "-DN=2")
    library = Program.link!(queue, [twice], options: "-create-library")
    assert Program.build_info!(library, queue.device).binary_type == :library

    for part <- [twice, library],
        do: assert(result_of(Program.link!(queue, [main, part]), queue) == 42)

    assert_error(Program.link(queue, [main]), :link_program_failure)
    assert {:error, %Error{log: log}} = Program.compile(queue, returning("oops"))
    assert log =~ "oops"
  end

  # PoCL's packages list built-in kernels but leave out the file that they are built from. PoCL looks
  # for it relative to its library, so this makes a tree of links with that file added. That is enough
  # to build the kernel, but PoCL cannot launch it.
  @tag needs: :debian_pocl
  test "a built-in kernel is built and created" do
    root = scratch()

    for original <-
          Path.wildcard("/usr/lib/*/{libpocl.so.*,pocl}") ++ Path.wildcard("/usr/share/pocl/*") do
      link = Path.join(root, Path.relative_to(original, "/usr"))
      File.mkdir_p!(Path.dirname(link))
      File.ln_s!(original, link)
    end

    File.cp!(
      "test/fixtures/pocl_built_in.cl",
      Path.join(root, "share/pocl/common_builtin_kernels.cl")
    )

    VM.run(
      [env: [{"OCL_ICD_VENDORS", hd(Path.wildcard(Path.join(root, "lib/*/libpocl.so.*")))}]],
      fn ->
        queue = new_queue()
        add = queue |> Program.built_in!(["pocl.add.i8"]) |> Program.kernel!("pocl.add.i8")
        assert OpenCL.info!(add, :num_args) == 3
        assert_error(Program.built_in(queue, ["nope"]), :unsupported, ["nope", queue.device.name])
      end
    )
  end

  @tag needs: :spirv
  test "SPIR-V, with a specialization constant", %{queue: queue} do
    module = spirv_module()
    assert result_of(Program.from_il!(queue, module), queue) == 7
    assert result_of(Program.from_il!(queue, module, constants: [{1, {:int, 42}}]), queue) == 42

    for cut <- [0, 4, 20, byte_size(module) - 4, byte_size(module) - 1] do
      assert_error(
        Program.from_il(queue, binary_part(module, 0, cut)),
        :invalid_argument,
        "whole SPIR-V"
      )
    end
  end
end
