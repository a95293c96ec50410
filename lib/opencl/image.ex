defmodule OpenCL.Image do
  @moduledoc """
  Images. Sizes, origins and regions are `{x, y}` in pixels, and pitches are in bytes. See
  docs/images.md.

  Commands work as in `OpenCL.Buffer`. Their `:origin` is by default the first pixel, and their
  `:region` the rest of the image.
  """

  import OpenCL.Result

  alias OpenCL.{Buffer, Context, Event, Queue}

  defstruct [:ref, :type, :size, :format, :queue]

  @type t :: %__MODULE__{
          ref: term(),
          type: :opencl_image.type(),
          size: tuple(),
          format: format(),
          queue: Queue.t() | OpenCL.Flow.t()
        }
  @typedoc "For example `{:rgba, :unorm_int8}` or `{:r, :float}`."
  @type format :: :opencl_image.format()

  @doc """
  An image of `{width}`, `{width, height}` or `{width, height, depth}` that reads as zeros.

  ## Options

    * `:type` - `:image1d_array` or `:image2d_array`, whose last size is their number of layers
    * `:data` - the pixels to start with; or
    * `:buffer` - a buffer whose bytes the image shares
    * `:row_pitch`, `:slice_pitch` - of that data or buffer
    * `:access`, `:host_access`, `:pinned` - as in `OpenCL.Buffer.new/3`
  """
  @spec new(OpenCL.Flow.where(), tuple(), format(), keyword()) :: OpenCL.result(t())
  def new(queue, size, format, options \\ []),
    do: result(:opencl_image.new(queue, size, format, options))

  defbang new(queue, size, format, options \\ [])

  @doc "The formats supported for images of a `:type`, by default `:image2d`, and an `:access`."
  @spec formats(Context.like(), keyword()) :: OpenCL.result([format()])
  def formats(context, options \\ []), do: result(:opencl_image.formats(context, options))
  defbang formats(context, options \\ [])

  @doc """
  Writes pixels. `:row_pitch` and `:slice_pitch` describe the data, which is packed by default.
  """
  @spec write(t(), iodata(), keyword()) :: OpenCL.result(Event.t())
  def write(image, data, options \\ []), do: result(:opencl_image.write(image, data, options))
  defbang write(image, data, options \\ [])

  @doc "Reads pixels, with the options of `write/3`. Padding in the result is zero."
  @spec read(t(), keyword()) :: OpenCL.result(binary())
  def read(image, options \\ []), do: result(:opencl_image.read(image, options))
  defbang read(image, options \\ [])

  @doc "Like `read/2`, but awaiting the event gives the bytes."
  @spec read_async(t(), keyword()) :: OpenCL.result(Event.t())
  def read_async(image, options \\ []), do: result(:opencl_image.read_async(image, options))
  defbang read_async(image, options \\ [])

  @doc """
  Fills pixels with `{r, g, b, a}`: integers for an integer format, and floats for the rest.
  """
  @spec fill(t(), {number(), number(), number(), number()}, keyword()) :: OpenCL.result(Event.t())
  def fill(image, color, options \\ []), do: result(:opencl_image.fill(image, color, options))
  defbang fill(image, color, options \\ [])

  @doc """
  Copies a `:region` between images of one format, or between an image and a buffer or an array,
  which holds the pixels packed. An image takes `:from_origin` or `:to_origin`, and a buffer `:from_offset` or
  `:to_offset`.
  """
  @spec copy(t() | Buffer.t(), t() | Buffer.t(), keyword()) :: OpenCL.result(Event.t())
  def copy(from, to, options \\ []), do: result(:opencl_image.copy(from, to, options))
  defbang copy(from, to, options \\ [])
end
