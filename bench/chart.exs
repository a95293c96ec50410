Code.require_file("support.exs", __DIR__)

defmodule Chart do
  @help "Usage: mix run bench/chart.exs RATIOS.csv CHART.svg\n\nDraws what bench/compare.exs --csv wrote."

  @left 270
  @row 34
  @top 64
  # The scale is logarithmic, from an eighth to twice the peer's time.
  @ticks [0.125, 0.25, 0.5, 1, 2]
  @doubling 115
  @colours ["#2563eb", "#d97706", "#059669"]

  def main([csv, svg]) do
    rows =
      for line <- File.stream!(csv) do
        [driver, busy, work, peer, _api, ratio, most] =
          for [_, cell] <- Regex.scan(~r/"([^"]*)"/, line), do: cell

        %{
          driver: driver,
          busy: busy,
          label: "#{work}, to #{peer}",
          ratio: String.to_float(ratio),
          most: most
        }
      end

    [labels, drivers] = for key <- [:label, :driver], do: Enum.uniq(Enum.map(rows, & &1[key]))
    {bottom, width} = {@top + @row * length(labels), x(2) + 30}

    File.write!(svg, [
      ~s(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 #{width} #{bottom + 46}" width="#{width}" font-family="sans-serif" font-size="13">\n),
      ~s(<rect width="100%" height="100%" fill="white"/>\n),
      text(
        10,
        20,
        "start",
        "Our time over the peer's, for each of our three APIs. Left is faster."
      ),
      legend(drivers),
      for(
        tick <- @ticks,
        do: [
          line(x(tick), @top, bottom, if(tick == 1, do: "#555", else: "#ddd")),
          text(x(tick), bottom + 18, "middle", "#{tick}")
        ]
      ),
      text(
        10,
        bottom + 38,
        "start",
        "Filled: busy waiting on. Hollow: off. Red bars: targets. Beyond the scale, a dot stays at its edge."
      ),
      Enum.with_index(labels, fn label, index ->
        work(label, @top + @row * index, Enum.filter(rows, &(&1.label == label)), drivers)
      end),
      "</svg>\n"
    ])
  end

  def main(_), do: Bench.usage_error(@help)

  defp legend(drivers) do
    Enum.with_index(drivers, fn driver, index ->
      [dot(16 + 130 * index, 42, index, "on"), text(26 + 130 * index, 46, "start", driver)]
    end)
  end

  defp work(label, top, rows, drivers) do
    targets =
      for most <- Enum.uniq(Enum.map(rows, & &1.most)),
          most != "",
          do: line(x(String.to_float(most)), top + 4, top + @row - 4, "#dc2626")

    dots =
      for row <- rows,
          index = Enum.find_index(drivers, &(&1 == row.driver)),
          do: dot(x(row.ratio), top + 12 + 10 * index, index, row.busy)

    [text(@left - 30, top + 21, "end", label), targets, dots]
  end

  defp x(ratio),
    do: round(@left + @doubling * :math.log2(min(max(ratio, 0.11), 2.3) / hd(@ticks)))

  defp line(x, from, to, colour),
    do: ~s(<path d="M#{x} #{from}V#{to}" stroke="#{colour}" stroke-width="1.5"/>\n)

  defp dot(x, y, index, busy) do
    colour = Enum.at(@colours, index, "black")

    ~s(<circle cx="#{x}" cy="#{y}" r="3.5" stroke="#{colour}" fill="#{if busy == "on", do: colour, else: "none"}"/>\n)
  end

  defp text(x, y, anchor, words) do
    escaped = String.replace(words, ["&", "<"], &if(&1 == "&", do: "&amp;", else: "&lt;"))
    ~s(<text x="#{x}" y="#{y}" text-anchor="#{anchor}">#{escaped}</text>\n)
  end
end

Chart.main(System.argv())
