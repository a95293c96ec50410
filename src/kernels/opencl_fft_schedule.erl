%% @private
%% Passes of an FFT, which fft_pass.cl describes. `{fft, Pass}' has the shape `{Outer, Length, Inner}'. Its inputs
%% are the data, the scale of its results, the roots of its own length and, after the first pass, the whole's turns.
-module(opencl_fft_schedule).

-export([pass/3, longest/3, radices/2]).
-export_type([pass/0]).

%% It joins transforms of `done' points, in stages of these radices. The turns have 2^`fine' powers.
-type pass() :: #{radices := [2..16, ...], done := pos_integer(), fine := non_neg_integer(), is_inverse := boolean()}.
-type launch() :: {opencl_template:prepared(), [non_neg_integer()], pos_integer()}.

%% Sixteen transforms of this many bytes stay in a core's cache.
-define(BYTES_IN_LANE, 16384).
-define(MOST_POINTS, 4096).
%% The bytes that a GPU reads at once.
-define(SECTOR, 32).

%% The most points that a pass takes. Where they are not neighbours, a group needs several transforms side by side.
-spec longest(opencl_target:profile(), opencl_type:t(), neighbours | apart) -> pos_integer().
longest(#{style := runs}, Type, _) ->
    ?BYTES_IN_LANE div opencl_type:bytes(Type);
longest(#{local_memory := Room}, Type, neighbours) ->
    min(?MOST_POINTS, opencl_shape:power_of_two_within(Room * 7 div (8 * opencl_type:bytes(Type))));
longest(Profile, Type, apart) ->
    longest(Profile, Type, neighbours) div abreast(Type).

-spec abreast(opencl_type:t()) -> pos_integer().
abreast(Type) -> ?SECTOR div opencl_type:bytes(Type).

%% The stages of a pass with these primes. A CPU has too few registers for a radix of 16.
-spec radices(opencl_target:profile(), [pos_integer(), ...]) -> [2..16, ...].
radices(#{style := Style}, Primes) ->
    {Twos, Odd} = lists:partition(fun(Prime) -> Prime =:= 2 end, Primes),
    Stages = opencl_shape:ceiling(length(Twos), case Style of runs -> 3; groups -> 4 end),
    Odd ++ [1 bsl ((length(Twos) + Stage) div Stages) || Stage <- lists:seq(Stages - 1, 0, -1)].

-spec pass(opencl_queue:t(), opencl_lowering:graph_node(), opencl_lowering:fusion()) -> [opencl_template:step()].
pass(Queue, {{fft, Pass}, [From, Scale, Roots | Turns], Type, {Outer, Whole, Inner}},
     #{nodes := Nodes, root := Root} = Fusion) ->
    #{radices := Radices, done := Done, fine := Fine, is_inverse := IsInverse} = Pass,
    Length = opencl_shape:count(Radices),
    {Lines, Width, Count} = {Whole div (Length * Done), Done * Inner, Outer * Inner * Whole div Length},
    {Kernel, Own, Each} = case opencl_target:profile(Queue) of
        #{style := runs} -> lanes(Queue, Type, Radices, Count);
        #{style := groups} ->
            groups(Queue, Type, Radices, Count, [{'FROM_ROWS', Lines * Width =:= 1}, {'TO_ROWS', Width =:= 1},
                                                 {'IS_TURNED', Done > 1}])
    end,
    Buffers = [{overwrite, opencl_lowering:buffer(Root, Fusion)} |
               [{read, opencl_lowering:buffer(Id, Fusion)} || Id <- [From, Roots | Turns]]] ++ [null || Turns =:= []],
    {{scalar, Factor}, _, _, _} = map_get(Scale, Nodes),
    Numbers = [Count, Lines, Width, Inner, Fine, if IsInverse -> 1; true -> 0 end, Factor],
    [opencl_template:launch(Kernel, Buffers ++ Numbers ++ Own, opencl_shape:ceiling(Count, Each))].

%% These give the kernel, its further arguments, and how many of the transforms a group takes.
-spec lanes(opencl_queue:t(), opencl_type:t(), [pos_integer()], pos_integer()) -> launch().
lanes(Queue, Type, Radices, Count) ->
    {Profile, Length} = {opencl_target:profile(Queue), opencl_shape:count(Radices)},
    Defines = [{'PARTS', [real(Type), "16"]}, {'MOST', longest(Profile, Type, neighbours)}],
    Run = opencl_target:run_in_lanes(Profile, Count, Length),
    {opencl_template:prepare(Queue, program(fft_lanes, Type, Radices, Defines)),
     [Run, Length, lists:foldr(fun(Radix, Later) -> 256 * Later + Radix end, 0, Radices)], Run}.

-spec groups(opencl_queue:t(), opencl_type:t(), [pos_integer()], pos_integer(), [{atom(), boolean()}]) -> launch().
groups(Queue, Type, Radices, Count, Layout) ->
    {#{group := Usual} = Profile, Length} = {opencl_target:profile(Queue), opencl_shape:count(Radices)},
    Wanted = min(Usual, opencl_tuning:choice(Queue, fft_group, Count * Length)),
    %% A work-item for each of the largest butterflies, as far as local memory has room for their transforms.
    Items = 1 bsl opencl_shape:log2(Length div lists:max(Radices)),
    Least = case proplists:get_bool('FROM_ROWS', Layout) of true -> 1; false -> abreast(Type) end,
    Most = opencl_shape:power_of_two_within(min(max(Least, Wanted div Items),
                                                longest(Profile, Type, neighbours) div Length)),
    Stage = fun(Radix, Span) -> {io_lib:format("STAGE(~b, ~b) ", [Radix, Span]), Span div Radix} end,
    {Stages, 1} = lists:mapfoldl(Stage, Length, Radices),
    Defines = [{'PARTS', real(Type)}, {'LENGTH', Length}, {'STAGES', Stages}, {'MOST', Most},
               {'IS_HELD', length(Radices) - 1} | Layout],
    #{group := Group} = Kernel =
        opencl_template:prepare(Queue, program(fft_groups, Type, Radices, Defines), min(Wanted, Most * Items)),
    {Kernel, [], min(Group, Most)}.

-spec program(atom(), opencl_type:t(), [pos_integer()], opencl_source:defines()) -> {opencl_source:program(), []}.
program(Template, Type, Radices, Own) ->
    Defines = [{'T', opencl_type:c_name(Type)}, {'REAL', real(Type)} | Own] ++
        [{'ODD', 1} || hd(Radices) rem 2 =:= 1],
    {Program, []} = opencl_hooks:program(Template, Defines, opencl_hooks:new()),
    {Program#{includes := [{fft_pass, []}]}, []}.

-spec real(opencl_type:t()) -> binary().
real(Type) -> opencl_type:c_name(opencl_type:real(Type)).
