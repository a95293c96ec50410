[
  inputs: ["{mix,.formatter}.exs", "{lib,support,test,bench,examples}/**/*.{ex,exs}"],
  locals_without_parens: [defbang: 1, defbare: 2]
]
