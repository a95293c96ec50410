unless Code.ensure_loaded?(OpenCL.Nx) and Code.ensure_loaded?(Bumblebee) do
  Mix.install([
    {:cl_nx, path: Path.join(__DIR__, "../nx")},
    {:nx, "0.13.0", override: true},
    {:bumblebee, "~> 0.7.0"}
  ])
end

Code.require_file("support.exs", __DIR__)
Code.require_file("peers/peer.exs", __DIR__)
Code.require_file("../support/ticker.ex", __DIR__)

defmodule Bench.Nx do
  alias Bench.Peer
  alias Support.Ticker

  @help """
  Usage: elixir bench/nx.exs [--model FOLDER] [--rounds N] [--steps N] [--no-peer]

  Times Axon's training step for a 784-512-512-10 network at batch 128, beside XLA if python3, or
  $PYTHON, has JAX. It then trains for 5,000 steps (--steps), and shows the memory along the way.

  With --model, a folder with sentence-transformers/all-MiniLM-L6-v2 and its model.onnx, it also
  embeds 32 texts of 128 tokens with Bumblebee, beside ONNX Runtime (pip install onnxruntime
  tokenizers). To time a cold start, set OPENCL_CACHE_DIR and the driver's cache to empty folders.

  A 1 ms ticker runs beside the model and the long training. To spare it the VM's busy waiting on a
  CPU device, set ERL_FLAGS="+sbwt none".

  All take turns, 30 ms apart, and each figure is the median of 15 rounds (--rounds) after two to
  warm up. A round of training is 20 steps in a row. The run fails if the results differ.
  """

  @steps 20

  def main do
    options =
      Bench.options(@help, model: :string, rounds: :integer, steps: :integer, peer: :boolean)

    rounds = Keyword.get(options, :rounds, 15)
    if rounds < 1, do: Bench.usage_error("--rounds must be positive")

    {:ok, _} = Application.ensure_all_started([:cl_nx, :bumblebee])
    Nx.global_default_backend(OpenCL.Nx.Backend)
    Nx.Defn.global_default_options(compiler: OpenCL.Nx)
    Bench.describe_device()

    embedding = if options[:model], do: [embedding(options[:model])], else: []
    {model, state, {x, y} = batch} = network()

    training =
      for {name, optimizer} <- [
            sgd: Polaris.Optimizers.sgd(learning_rate: 0.01),
            adam: Polaris.Optimizers.adam(learning_rate: 0.001)
          ],
          do: {name, trainer(model, optimizer, state, batch)}

    jobs =
      for {name, {train, first}} <- training do
        last_kernel = fn ->
          Nx.to_binary(train.(first, @steps).model_state.data["dense_2"]["kernel"])
        end

        {"a step with #{name}", name, last_kernel, @steps, 1.5}
      end

    Bench.with_folder(fn folder ->
      File.write!(Path.join(folder, "texts"), Enum.join(texts(), "\n"))

      weights =
        for {layer, own} <- state.data, {name, tensor} <- own, do: {"#{layer}_#{name}", tensor}

      inputs =
        for {name, tensor} <- [x: x, y: y] ++ weights, do: {name, OpenCL.Nx.to_array(tensor)}

      arguments = ["#{@steps}" | List.wrap(options[:model])]

      peer =
        Keyword.get(options, :peer, true) && Peer.start("nx.py", "jax", arguments, inputs, folder)

      rows = for job <- jobs ++ embedding, do: compare(job, peer, rounds)
      Bench.table([["work", "ms", "peer's ms", "of peer", "target", "largest difference"] | rows])
    end)

    {train, first} = training[:adam]
    soak(train, first, Keyword.get(options, :steps, 5000))
  end

  defp network do
    model =
      Axon.input("x")
      |> Axon.dense(512, activation: :relu)
      |> Axon.dense(512, activation: :relu)
      |> Axon.dense(10)

    {x, key} = Nx.Random.uniform(Nx.Random.key(1), shape: {128, 784})
    {labels, _} = Nx.Random.randint(key, 0, 10, shape: {128, 1})
    {init, _} = Axon.build(model, seed: 2)

    {model, init.(x, Axon.ModelState.empty()),
     {x, Nx.as_type(Nx.equal(labels, Nx.iota({10})), :f32)}}
  end

  # It gives a function that takes so many steps from a state, and the first state.
  defp trainer(model, optimizer, state, batch) do
    loss = &Axon.Losses.categorical_cross_entropy(&1, &2, from_logits: true, reduction: :mean)
    {init, step} = Axon.Loop.train_step(model, loss, optimizer)
    first = init.(batch, state)
    step = Nx.Defn.compile(step, [batch, first])

    {fn state, steps ->
       Enum.reduce(1..steps//1, state, fn _, state -> step.(batch, state) end)
     end, first}
  end

  defp embedding(folder) do
    began = System.monotonic_time(:millisecond)
    {:ok, model} = Bumblebee.load_model({:local, folder})
    {:ok, tokenizer} = Bumblebee.load_tokenizer({:local, folder})

    serving =
      Bumblebee.Text.text_embedding(model, tokenizer,
        output_attribute: :hidden_state,
        output_pool: :mean_pooling,
        compile: [batch_size: 32, sequence_length: 128]
      )

    # The tokenizer's own native code is not ours to answer for, so its first use comes before.
    Bumblebee.apply_tokenizer(tokenizer, texts())

    beside_ticker(fn ->
      {:ok, _} = Nx.Serving.start_link(serving: serving, name: __MODULE__, batch_size: 32)
      embed()
      seconds = (System.monotonic_time(:millisecond) - began) / 1000

      IO.puts(
        "Loading and compiling the model, and its first result, took #{Bench.number(seconds)} s."
      )
    end)

    IO.puts("Three more results:")
    beside_ticker(fn -> for _ <- 1..3, do: embed() end)
    {"32 texts of 128 tokens", :embed, &embed/0, 1, 2}
  end

  defp beside_ticker(work) do
    {time, gap} = :timer.tc(fn -> Ticker.worst_gap(work) end)
    idle = Ticker.worst_gap(fn -> Process.sleep(div(time, 1000)) end)

    IO.puts(
      "The ticker's worst gap was #{Bench.number(gap)} ms, and #{Bench.number(idle)} ms idle for as long.\n"
    )
  end

  defp embed,
    do: Enum.map_join(Nx.Serving.batched_run(__MODULE__, texts()), &Nx.to_binary(&1.embedding))

  # Some fill all 128 tokens, and the others are padded.
  defp texts do
    words =
      ~w(a slow driver never stalls the machine while kernels multiply large matrices quickly)

    for text <- 1..32,
        do: Enum.map_join(1..(5 * text), " ", &Enum.at(words, rem(&1 * &1 + text, 13)))
  end

  defp compare({title, name, work, repeats, target}, peer, rounds) do
    Bench.progress(title)

    timers = [
      fn -> Bench.microseconds(work) / 1000 end
      | if(peer, do: [fn -> Peer.time(peer, name) end], else: [])
    ]

    case Enum.map(Bench.in_turns(timers, rounds), &(&1 / repeats)) do
      [ours] ->
        [title, Bench.number(ours, 2), "", "", "", ""]

      [ours, theirs] ->
        [a, b] = for bytes <- [work.(), Peer.result(peer, name)], do: Nx.from_binary(bytes, :f32)
        difference = Nx.to_number(Nx.reduce_max(Nx.abs(Nx.subtract(a, b))))
        # Adam's steps do not shrink with the gradient, so they magnify its rounding.
        unless difference < if(name == :adam, do: 5.0e-3, else: 1.0e-4),
          do: raise("#{title}: the results differ by #{difference}")

        [title | Enum.map([ours, theirs, ours / theirs, target], &Bench.number(&1, 2))] ++
          [:erlang.float_to_binary(difference, scientific: 1)]
    end
  end

  defp soak(train, first, steps) do
    IO.puts("")

    beside_ticker(fn ->
      Enum.reduce(1..5, first, fn part, state ->
        state = train.(state, div(steps, 5))
        Nx.to_number(state.loss)

        IO.puts(
          "After #{part * div(steps, 5)} steps the VM has #{div(Bench.status("VmRSS"), 1024)} MiB."
        )

        state
      end)
    end)
  end
end

Bench.Nx.main()
