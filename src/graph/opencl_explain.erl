%% @private
%% Shows what a traced function becomes: its kernels, its buffers and their C.
-module(opencl_explain).

-export([explain/3]).

-spec explain(term(), term(), term()) -> binary().
explain(Fun, Arguments, Options) ->
    Show = opencl_options:choice(format, opencl_options:parse(Options, #{format => text}),
                                 [{text, fun text/1}, {dot, fun dot/1}]),
    #{queue := Queue, graph := Graph} = opencl_jit:trace(Fun, Arguments),
    unicode:characters_to_binary(Show(opencl_plan:new(Queue, Graph))).

%%% Text

-spec text(opencl_plan:t()) -> unicode:chardata().
text(Plan) ->
    {Stretches, Launches} = {opencl_plan:all_stretches(Plan), opencl_plan:launches(Plan)},
    Temporaries =
        lists:append([lists:nthtail(length(Outputs), Sizes) || #{outputs := Outputs, sizes := Sizes} <- Stretches]),
    Programs = lists:uniq([Program || #{program := Program} <- Launches]),
    Numbers = maps:from_list([{Program, Number} || {Number, Program} <- lists:enumerate(Programs)]),
    [io_lib:format("~ts, ~ts of ~b bytes~n~n",
                   [counted(length(Launches), "kernel"), counted(length(Temporaries), "temporary buffer"),
                    lists:sum(Temporaries)]),
     lines(Plan, Numbers, ""),
     [io_lib:format("~n// Program ~b, for priv/kernels/~ts.cl~n~ts",
                    [Number, Template, opencl_source:generated(Program)])
      || {Number, #{template := Template} = Program} <- lists:enumerate(Programs)]].

-spec counted(non_neg_integer(), string()) -> iodata().
counted(Count, Noun) -> [integer_to_list(Count), " ", Noun, ["s" || Count =/= 1]].

-spec lines(opencl_plan:t(), map(), string()) -> unicode:chardata().
lines(#{segments := Segments} = Plan, Programs, Indent) ->
    [case Segment of
         {stretch, #{steps := Steps} = Stretch} ->
             Lines = buffers(Stretch, Plan) ++ [step(Step, Stretch, Plan, Programs) || Step <- Steps],
             [[Indent, Line, "\n"] || Line <- Lines];
         _ ->
             [[Indent, Word, ":\n", lines(Inner, Programs, "  " ++ Indent)]
              || {Word, Inner} <- opencl_plan:inner(Segment)]
     end || Segment <- Segments].

-spec buffers(opencl_plan:stretch(), opencl_plan:t()) -> [iodata()].
buffers(#{inputs := Inputs, outputs := Outputs, sizes := Sizes}, Plan) ->
    Roles = [["input, ", array(Id, Plan)] || Id <- Inputs] ++ [["result, ", array(Id, Plan)] || Id <- Outputs] ++
        [["temporary, ", counted(Bytes, "byte")] || Bytes <- lists:nthtail(length(Outputs), Sizes)],
    [["buffer ", integer_to_list(Number), ": ", Role] || {Number, Role} <- lists:enumerate(0, Roles)].

-spec array(opencl_lowering:id(), opencl_plan:t()) -> iodata().
array(Id, #{nodes := Nodes}) ->
    {_, _, Type, Shape} = map_get(Id, Nodes),
    [atom_to_list(opencl_type:name(Type)), " ",
     case Shape of {1 bsl 48} -> "slice"; _ -> opencl_shape:format(Shape) end].

-spec step({opencl_lowering:id(), opencl_template:step()}, opencl_plan:stretch(), opencl_plan:t(), map()) -> iodata().
step({_, {zero, {Name, _}}}, #{slots := Slots}, _, _) ->
    ["zero buffer ", integer_to_list(map_get(Name, Slots))];
step({Id, #{program := Program, arguments := Arguments}}, #{slots := Slots}, Plan, Programs) ->
    Used = fun(IsRead) ->
        Numbers = lists:usort([map_get(Name, Slots) || {Access, {Name, _}} <- Arguments, (Access =:= read) =:= IsRead]),
        if Numbers =:= [] -> "nothing"; true -> lists:join(", ", [integer_to_list(Number) || Number <- Numbers]) end
    end,
    io_lib:format("launch program ~b: reads ~ts, writes ~ts; ~ts",
                  [map_get(Program, Programs), Used(true), Used(false), lists:join(", ", operations(Id, Plan))]).

-spec operations(opencl_lowering:id(), opencl_plan:t()) -> [iodata()].
operations(Id, Plan) -> [atom_to_list(opencl_label:name(Operation)) || Operation <- opencl_label:operations(Id, Plan)].

%%% DOT. Its labels are made of our own words alone, so nothing in them needs escaping.

-spec dot(opencl_plan:t()) -> iodata().
dot(Plan) -> ["digraph plan {\n  node [shape=box];\n", cluster(Plan, "n"), "}\n"].

-spec cluster(opencl_plan:t(), iodata()) -> iodata().
cluster(#{segments := Segments, kernels := Kernels, nodes := Nodes, results := Results} = Plan, Prefix) ->
    Name = fun(Id) -> [Prefix, integer_to_list(Id)] end,
    Box = fun(Id, #{members := Members}) ->
        Sources = lists:usort([Input || Member <- Members, Input <- element(2, map_get(Member, Nodes)),
                                        is_map_key(Input, Kernels)]),
        IsControl = lists:member(opencl_label:name(element(1, map_get(Id, Nodes))), [while, branch]),
        Label = lists:join("\\n", operations(Id, Plan) ++ [array(Id, Plan) || not IsControl]),
        ["  ", Name(Id), " [label=\"", Label, "\"", [", peripheries=2" || lists:member(Id, Results)], "];\n",
         [["  ", Name(Source), " -> ", Name(Id), ";\n"] || Source <- Sources]]
    end,
    [[Box(Id, Kernel) || {Id, Kernel} <- lists:sort(maps:to_list(Kernels))],
     [begin
          Own = [Prefix, integer_to_list(Number), Word],
          ["  subgraph cluster_", Own, " {\n  label=\"", Word, "\";\n", cluster(Inner, Own), "  }\n"]
      end || {Number, Segment} <- lists:enumerate(Segments), element(1, Segment) =/= stretch,
             {Word, Inner} <- opencl_plan:inner(Segment)]].
