defmodule Flow.ExportTest do
  use Support.FlowCase

  @name "a \"b\" \\N &lt; <é>\n]; x -> y"

  defp traced(queue) do
    flow = Flow.new!([queue, far_queue()], trace: true)

    x =
      Flow.task!(flow, [name: @name], fn -> Array.negate(Array.iota(100, :s32, queue: flow)) end)

    Flow.task!(flow, [name: :far], fn -> Array.abs(Array.to_device(x, Flow.on(flow, 1))) end)
    Flow.finalize!(flow)
    flow
  end

  defp through(program, arguments, text) do
    path = Path.join(scratch(), "input")
    File.write!(path, text)
    assert {output, 0} = System.cmd(program, arguments ++ [path], stderr_to_stdout: true)
    output
  end

  @tag needs: :graphviz
  test "Graphviz draws one box for each task, with its name as text", %{queue: queue} do
    svg = through("dot", ["-Tsvg"], Flow.to_dot!(traced(queue)))

    assert for([_, text] <- Regex.scan(~r/<text[^>]*>(.*)<\/text>/, svg), do: text) == [
             "a &quot;b&quot; \\N &amp;lt; &lt;é&gt;",
             "]; x &#45;&gt; y",
             "send 400 bytes",
             "receive 400 bytes",
             "far"
           ]

    assert length(Regex.scan(~r/class="edge"/, svg)) == 3
  end

  @tag needs: :jq
  test "the Chrome trace has each command in order, on its device", %{queue: queue} do
    json = Flow.to_chrome_trace!(traced(queue))

    spans =
      ~S/.traceEvents[] | select(.ph == "X") | "\(.name | @base64) \(.pid) \(.ts + 0.5 | floor) \(.dur >= 0)"/

    rows =
      for line <- String.split(through("jq", ["-r", spans], json), "\n", trim: true) do
        assert [name, device, start, "true"] = String.split(line)
        {Base.decode64!(name), device, String.to_integer(start)}
      end

    assert [
             {@name, "1", a},
             {@name, "1", b},
             {"send 400 bytes", "1", c},
             {"receive 400 bytes", "2", d},
             {"far", "2", e}
           ] = rows

    assert a <= b and b <= c and d <= e
    assert through("jq", ["-r", ~S/.traceEvents[0].args.name/], json) =~ queue.device.name
  end
end
