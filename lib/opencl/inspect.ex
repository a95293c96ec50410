defimpl Inspect,
  for: [
    OpenCL.Platform,
    OpenCL.Device,
    OpenCL.Context,
    OpenCL.Queue,
    OpenCL.Buffer,
    OpenCL.Image,
    OpenCL.Sampler,
    OpenCL.Pipe,
    OpenCL.Mapping,
    OpenCL.Program,
    OpenCL.Kernel,
    OpenCL.Event,
    OpenCL.Flow,
    OpenCL.Flow.Recording
  ] do
  @spec inspect(OpenCL.handle(), Inspect.Opts.t()) :: String.t()
  def inspect(handle, _options), do: OpenCL.Summary.of(handle)
end
