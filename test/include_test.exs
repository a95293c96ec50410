defmodule IncludeTest do
  use Support.Case

  @body "\nkernel void k(global int *out) { *out = N; }\n"

  setup do: %{root: scratch()}

  defp save(folder, name, text) do
    path = Path.join(folder, name)
    File.mkdir_p!(Path.dirname(path))
    tap(path, &File.write!(&1, text))
  end

  defp result(program, queue) do
    out = Buffer.new!(queue, 4)
    OpenCL.launch!(queue, Program.kernel!(program, :k), [out], global_size: 1)
    hd(read_ints(out))
  end

  defp of_file(queue, path, options \\ []),
    do: result(Program.build_file!(queue, path, options), queue)

  test "the compiler finds them beside the file, however they are written", %{
    queue: queue,
    root: root
  } do
    folder = Path.join(root, "my kernels")
    save(folder, "n.h", "#define N 11\r")
    save(folder, "sub/outer.h", "#include <n.h>\n")
    save(root, "up.h", "#define N 11\n")

    for head <- [
          "#include <n.h>",
          ~s(// old Mac\r#include "n.h"\r),
          ~s(#define NAME "n.h"\n#include NAME),
          ~s(# /* which */ inc\\\nlude "n.h"),
          ~s(#include "sub/outer.h"),
          ~s(#include "../up.h")
        ],
        do: assert(of_file(queue, save(folder, "a.cl", head <> @body)) == 11)
  end

  test "in any folder, also one that an option names", %{queue: queue, root: root} do
    for {name, n} <- Enum.with_index(["plain", "a b", ~s(a" -DN=9 "b), "größe */ $x"]) do
      folder = Path.join(root, name)
      save(folder, "n.h", "#define N #{n}\n")
      assert of_file(queue, save(folder, "a.cl", "#include <n.h>" <> @body)) == n

      for flag <- [~s(-I "#{folder}"), ~s(-I"#{folder}")], n < 2 do
        program = Program.build!(queue, "#include <n.h>" <> @body, options: flag)
        assert result(program, queue) == n
        assert Program.build_info!(program, queue.device).options == flag
      end
    end
  end

  test "an error in a header names the header's own path", %{queue: queue, root: root} do
    header = save(root, "a b/n.h", "\n#error here\n")
    built = Program.build_file(queue, save(root, "a b/a.cl", "#include <n.h>" <> @body))
    assert_error(built, :build_program_failure, header <> ":2")
  end

  test "a quoted name is the file beside the source, before any other", %{root: root} do
    for {folder, n} <- [here: 1, named: 2, own: 3],
        do: save(root, "#{folder}/n.h", "#define N #{n}\n")

    text = ~s(#include "n.h") <> @body
    clean = save(root, "own/a.cl", text)
    wide = save(root, "own/b.cl", :unicode.characters_to_binary("\uFEFF" <> text, :utf8, :utf16))

    VM.run(fn ->
      queue = new_queue()
      assert of_file(queue, clean, options: "-I #{root}/named") == 3
      assert of_file(queue, wide) == 3
      File.cd!(Path.join(root, "here"))
      assert of_file(queue, clean) == 3
      assert_error(Program.build_file(queue, wide), :invalid_argument, ["here/n.h", "UTF-8"])
    end)
  end

  test "a changed header changes the result, whichever cache has the old one", %{
    queue: queue,
    root: root
  } do
    source = "#include <n.h>" <> @body
    {file, flag} = {save(root, "a.cl", source), "-I #{root}"}
    computed = save(root, "b.cl", "#define NAME <n.h>\n#include NAME" <> @body)

    classic = fn ->
      {:ok, program} = :cl.create_program_with_source(OpenCL.to_classic(queue.context), source)
      :ok = :cl.build_program(program, [], flag)
      OpenCL.from_classic!(program)
    end

    builds = [
      fn -> Program.build_file!(queue, file) end,
      fn -> Program.build_file!(queue, file, cache: false) end,
      fn -> Program.build_file!(queue, computed) end,
      fn -> Program.link!(queue, [Program.compile!(queue, source, options: flag)]) end,
      classic
    ]

    for n <- [11, 12] do
      save(root, "n.h", "#define N #{n}\n")
      assert Enum.map(builds, &result(&1.(), queue)) == List.duplicate(n, 5)
    end
  end
end
