defmodule Reference.ElixirTest do
  use Support.Case

  alias OpenCL.{Array, Flow, Worker}

  doctest OpenCL, except: [tune: 1]
  doctest OpenCL, only: [tune: 1], tags: [needs: :pocl_cpu]
  doctest Array
  doctest OpenCL.Kernels
  doctest Buffer
  doctest Device
  doctest Event
  doctest Flow
  doctest Mapping
  doctest Worker
end
