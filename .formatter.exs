kernels = [defkernel: 2, defhelper: 2, while: 3]

[
  inputs: ["{mix,.formatter}.exs", "{lib,support,test,bench,examples,scripts}/**/*.{ex,exs}"],
  subdirectories: ["nx"],
  locals_without_parens: [defbang: 1, defbare: 2] ++ kernels,
  export: [locals_without_parens: kernels]
]
