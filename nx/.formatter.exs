# Nx's macros are named here and not imported, so that formatting needs no dependency.
[
  inputs: ["{mix,.formatter}.exs", "{lib,test}/**/*.{ex,exs}"],
  locals_without_parens: [defn: 2, defnp: 2, deftransform: 2, defkernel: 2, while: 3, while: 4]
]
