defmodule OpenCL.Image do
  @moduledoc """
  Holds pixels on a device, for kernels to read through an `OpenCL.Sampler`.

      iex> image = Image.new!(Device.default!(), {2, 1}, {:rgba, :unsigned_int8})
      iex> Image.fill!(image, {255, 0, 0, 255}, origin: {1, 0})
      iex> Image.read(image)
      {:ok, <<0, 0, 0, 0, 255, 0, 0, 255>>}

  Sizes, origins and regions are `{x, y}` in pixels, the reverse of an array's shape, and pitches
  are in bytes. Commands work as in `OpenCL.Buffer`. The device must have `:image_support`.
  [An image filter](images.md) has a kernel that uses images.
  """

  import OpenCL.Result

  alias OpenCL.{Buffer, Context, Event, Queue}

  defstruct [:ref, :type, :size, :format, :queue]

  @typedoc "An image, with its `:type`, its `:size` in pixels, its `:format` and its `:queue`."
  @type t :: %__MODULE__{
          ref: term(),
          type: :opencl_image.type(),
          size: tuple(),
          format: format(),
          queue: Queue.t() | OpenCL.Flow.t()
        }

  @typedoc "An order of channels and their type, such as `{:rgba, :unorm_int8}` or `{:r, :float}`."
  @type format :: :opencl_image.format()

  # Options that commands share, as lines of their docs.
  @command """
    * `:queue` - where the command goes; by default to the image's own
    * `:wait_for` - events that must complete first\
  """

  @part """
    * `:origin` - the first pixel; by default the image's first
    * `:region` - how many pixels along each axis; by default the rest of the image\
  """

  @doc """
  Creates an image of `{width}`, `{width, height}` or `{width, height, depth}`, which reads as
  zeros.

  ## Options

    * `:type` - `:image1d_array` or `:image2d_array`, whose last size is their number of layers
    * `:data` - the pixels to start with
    * `:buffer` - in place of `:data`, a buffer whose bytes the image shares
    * `:row_pitch`, `:slice_pitch` - of that data or buffer; by default it is packed
    * `:access`, `:host_access`, `:pinned` - as for `OpenCL.Buffer.new/3`

  ## Examples

      iex> {:ok, image} = Image.new(Device.default!(), {640, 480}, {:rgba, :unorm_int8})
      iex> {image.type, image.size}
      {:image2d, {640, 480}}
  """
  @spec new(OpenCL.Flow.where(), tuple(), format(), keyword()) :: OpenCL.result(t())
  def new(queue, size, format, options \\ []),
    do: result(:opencl_image.new(queue, size, format, options))

  defbang new(queue, size, format, options \\ [])

  @doc """
  Returns the formats that a context's images can have.

  ## Options

    * `:type` - of the image; by default `:image2d`
    * `:access` - by kernels; by default `:read_write`

  ## Examples

      iex> {:ok, formats} = Image.formats(Device.default!())
      iex> {:rgba, :unorm_int8} in formats
      true
  """
  @spec formats(Context.like(), keyword()) :: OpenCL.result([format()])
  def formats(context, options \\ []), do: result(:opencl_image.formats(context, options))
  defbang formats(context, options \\ [])

  @doc """
  Enqueues a write of pixels, and returns its event.

  ## Options

  #{@part}
    * `:row_pitch`, `:slice_pitch` - of the data; by default it is packed
  #{@command}

  ## Examples

      iex> image = Image.new!(Device.default!(), {2, 1}, {:rgba, :unsigned_int8})
      iex> {:ok, _event} = Image.write(image, <<1, 2, 3, 4>>, region: {1, 1})
      iex> Image.read!(image)
      <<1, 2, 3, 4, 0, 0, 0, 0>>
  """
  @spec write(t(), iodata(), keyword()) :: OpenCL.result(Event.t())
  def write(image, data, options \\ []), do: result(:opencl_image.write(image, data, options))
  defbang write(image, data, options \\ [])

  @doc """
  Waits for the image's pixels, and returns their bytes.

  It takes the options of `write/3`, and `:timeout` in milliseconds. Padding in the result is zero.

  ## Examples

      iex> image = Image.new!(Device.default!(), {2, 1}, {:rgba, :unsigned_int8}, data: "abcdefgh")
      iex> Image.read(image, origin: {1, 0})
      {:ok, "efgh"}
  """
  @spec read(t(), keyword()) :: OpenCL.result(binary())
  def read(image, options \\ []), do: result(:opencl_image.read(image, options))
  defbang read(image, options \\ [])

  @doc """
  Enqueues a read, and returns an event that gives the bytes when it is awaited.

  It takes the options of `write/3`.

  ## Examples

      iex> image = Image.new!(Device.default!(), {2, 1}, {:rgba, :unsigned_int8}, data: "abcdefgh")
      iex> {:ok, event} = Image.read_async(image)
      iex> Event.await(event)
      {:ok, "abcdefgh"}
  """
  @spec read_async(t(), keyword()) :: OpenCL.result(Event.t())
  def read_async(image, options \\ []), do: result(:opencl_image.read_async(image, options))
  defbang read_async(image, options \\ [])

  @doc """
  Enqueues a command that sets pixels to one colour, and returns its event.

  The colour is `{r, g, b, a}`: integers for an integer format, and floats for the rest.

  ## Options

  #{@part}
  #{@command}

  ## Examples

      iex> image = Image.new!(Device.default!(), {1, 1}, {:rgba, :unorm_int8})
      iex> {:ok, _event} = Image.fill(image, {1.0, 0.0, 0.0, 1.0})
      iex> Image.read!(image)
      <<255, 0, 0, 255>>
  """
  @spec fill(t(), {number(), number(), number(), number()}, keyword()) :: OpenCL.result(Event.t())
  def fill(image, color, options \\ []), do: result(:opencl_image.fill(image, color, options))
  defbang fill(image, color, options \\ [])

  @doc """
  Enqueues a copy between images of one format, or between an image and a buffer or an array.

  A buffer or an array holds the pixels packed. It returns the copy's event.

  ## Options

    * `:region` - the pixels to copy; by default the rest of the image
    * `:from_origin`, `:to_origin` - where they start in an image; by default at its first pixel
    * `:from_offset`, `:to_offset` - where they start in a buffer; by default at 0
    * `:queue` - by default that of `from`
    * `:wait_for` - events that must complete first

  ## Examples

      iex> image = Image.new!(Device.default!(), {1, 1}, {:rgba, :unsigned_int8}, data: <<1, 2, 3, 4>>)
      iex> x = Array.zeros(4, :u8)
      iex> {:ok, _event} = Image.copy(image, x)
      iex> Array.to_list(x)
      [1, 2, 3, 4]
  """
  @spec copy(t() | Buffer.t(), t() | Buffer.t(), keyword()) :: OpenCL.result(Event.t())
  def copy(from, to, options \\ []), do: result(:opencl_image.copy(from, to, options))
  defbang copy(from, to, options \\ [])
end
