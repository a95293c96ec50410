defmodule ClassicDifferentialTest do
  @moduledoc "The same calls under Debian's erlang-cl and under this binding, each in its own VM."
  use Support.Case

  @moduletag needs: :erlang_cl

  test "results are equal, but for what is corrected" do
    theirs = VM.run([binding: :erlang_cl], &Support.ClassicScript.run/0)
    ours = VM.run(&Support.ClassicScript.run/0)
    assert length(theirs) > 400

    differences =
      for {{label, expected}, actual} <- Enum.zip(theirs, ours),
          actual != {label, expected},
          do: {label, expected, elem(actual, 1)}

    assert Enum.reject(differences, &corrected?/1) == []
    assert length(ours) == length(theirs)
  end

  # Every code has its name.
  defp corrected?({_, {:error, :unknown}, {:error, _}}), do: true
  # It fails in erlang-cl, on a driver that has the call.
  defp corrected?({{:cl, :unload_platform_compiler, _}, {:error, :invalid_operation}, :ok}),
    do: true

  defp corrected?(_), do: false

  test "every function of erlang-cl is exported" do
    exports = fn ->
      for module <- [:cl, :clu, :cl10, :cl11, :cl12],
          export <- module.module_info(:exports),
          do: {module, export}
    end

    # Its later versions replaced this with enqueue_copy_image/7, which has both origins.
    missing = VM.run([binding: :erlang_cl], exports) -- exports.()
    assert Enum.uniq(Keyword.values(missing)) == [enqueue_copy_image: 6]
  end

  test "the header has the same records, and macros with the same values" do
    theirs = Path.expand("../include/cl.hrl", VM.erlang_cl())

    assert Record.extract_all(from: "include/cl.hrl") |> Enum.sort() ==
             Record.extract_all(from: theirs) |> Enum.sort()

    uses =
      for [_, name | parameters] <-
            Regex.scan(~r/^-define\((\w+)(?:\((.*?)\))?/m, File.read!(theirs)) do
        case parameters do
          [] ->
            "?#{name}"

          [names] ->
            "<<?#{name}(#{Enum.map_join(1..length(String.split(names, ",")), ", ", &(-&1))})>>"
        end
      end

    assert length(uses) > 130
    assert values(Path.expand("include/cl.hrl"), uses) == values(theirs, uses)
  end

  defp values(header, uses) do
    file = Path.join(scratch(), "uses.erl")

    File.write!(
      file,
      ~s|-module(uses). -include("#{header}"). all() -> [#{Enum.join(uses, ",")}].\n|
    )

    {:ok, forms} = :epp.parse_file(to_charlist(file), [])

    [{:function, _, :all, 0, [{:clause, _, [], [], [list]}]}] =
      Enum.filter(forms, &(elem(&1, 0) in [:function, :error]))

    {:value, values, _} = :erl_eval.expr(list, [])
    Enum.zip(uses, values)
  end
end
