%% @private
%% Kernels that compute each element of their result by itself, and where any kernel's result goes.
-module(opencl_map).

-export([run/3, own/4, own/5, copy/1, copy/2, with_whole/3, with_contiguous/2, contiguous/1]).
-export([result/2, result_type/2, write/4, write_as/4, store/3]).
-export_type([result/0]).

%% An array that may not exist yet.
-type result() :: #{queue := opencl_queue:t(), type := opencl_type:t(), shape := opencl_shape:t(),
                    into => opencl_array:t() | undefined, atom() => term()}.
-type uses() :: [opencl_array:t() | {element, opencl_array:t()}].
-type named() :: [{atom(), opencl_operands:operand()}].

%% The `type' option, or else the type of `into', or else `Default'.
-spec result_type(map(), opencl_type:t()) -> opencl_type:t().
result_type(#{type := undefined, into := undefined}, Default) -> Default;
result_type(#{type := undefined, into := Into}, _) -> map_get(type, opencl_storage:check(into, Into));
result_type(#{type := Type}, _) -> opencl_type:parse(Type).

%% A result like `Like', in the array that the `into' option names, if any.
-spec result(result(), #{into := term(), atom() => term()}) -> result().
result(#{queue := Queue, type := Type, shape := Shape}, #{into := Into}) ->
    #{queue => Queue, type => Type, shape => Shape, into => into(Into, Queue, Type, Shape)}.

-spec into(term(), opencl_queue:t(), opencl_type:t(), opencl_shape:t()) -> opencl_array:t() | undefined.
into(undefined, _, _, _) ->
    undefined;
into(Term, Queue, Type, Shape) ->
    #{type := OwnType, shape := OwnShape} = Into = opencl_storage:check(into, Term),
    _ = opencl_storage:queue_of([{"the input", #{queue => Queue}}, {into, Into}]),
    {OwnType, OwnShape} =:= {Type, Shape} orelse opencl_error:fail(
        invalid_argument, "into is ~ts of shape ~ts, but the result is ~ts of shape ~ts",
        [opencl_type:name(OwnType), opencl_shape:format(OwnShape), opencl_type:name(Type), opencl_shape:format(Shape)]),
    Into#{queue := Queue}.

%% Computes each element with our own `Text', which gives its `value' or its `bits'.
-spec own(result(), value | bits, named(), iodata()) -> opencl_array:t().
own(Result, Gives, Named, Text) -> own(Result, Gives, Named, Text, []).

-spec own(result(), value | bits, named(), iodata(), opencl_operands:code()) -> opencl_array:t().
own(#{type := Type} = Result, Gives, Named, Text, Libraries) ->
    Returns = case Gives of value -> Type; bits -> opencl_type:bits(Type) end,
    Code = Libraries ++ [{function, 'VALUE', opencl_type:c_value(Returns), [], Named, Text}],
    Into = case Result of
        #{into := #{} = Array} -> Array#{type := Returns};
        _ -> undefined
    end,
    (run(Result#{type := Returns, into => Into}, Code, light))#{type := Type}.

-spec run(result(), opencl_operands:code(), opencl_target:cost()) -> opencl_array:t().
run(#{queue := Queue, shape := Shape} = Result, Code, Cost) ->
    write(Result, opencl_operands:arrays(Code), elementwise, fun(Array) ->
        opencl_each:over(Queue, Code ++ store('STORE', [value], Array), Shape, <<"STORE(VALUE())">>, Cost)
    end).

%% A function that stores the one of its parameters that is called `value'.
-spec store(atom(), [atom()], opencl_array:t()) -> opencl_operands:code().
store(Macro, Parameters, #{type := Type} = Array) ->
    Leading = [{Name, opencl_type:c_value(Type)} || Name <- Parameters],
    [{function, Macro, <<"void">>, Leading, [{place, {place, Array, overwrite}}], opencl_type:store(Type)}].

%% Calls `Fun' with an array to fill, unless that is empty. It is `into' itself where that is safe: an `elementwise'
%% kernel may read the very elements that it writes, and any other needs a `whole' array that it does not use.
-spec write(result(), uses(), elementwise | whole, fun((opencl_array:t()) -> ok)) -> opencl_array:t().
write(#{queue := Queue, type := Type, shape := Shape} = Result, Uses, Kind, Fun) ->
    Fill = fun(Array) -> opencl_shape:count(Shape) =:= 0 orelse Fun(Array), Array end,
    case Result of
        #{into := #{} = Into} ->
            Fits = Kind =:= elementwise orelse opencl_storage:is_whole(Into),
            case Fits andalso not lists:any(fun(Use) -> clashes(Use, Kind, Into) end, Uses) of
                true -> Fill(Into);
                false -> opencl_storage:using(Fill(opencl_storage:new(Queue, Type, Shape)),
                                              fun(New) -> copy(New, Result) end)
            end;
        _ ->
            Fill(opencl_storage:new(Queue, Type, Shape))
    end.

-spec clashes(opencl_array:t() | {element, opencl_array:t()}, elementwise | whole, opencl_array:t()) -> boolean().
%% Offsets and strides count elements, so they mean the same bytes only at the same width.
clashes({element, #{ref := Same, shape := Shape, type := {_, Bits}}}, elementwise,
        #{ref := Same, shape := Shape, type := {_, Bits}}) -> false;
clashes({element, Array}, Kind, Into) -> clashes(Array, Kind, Into);
clashes(Array, _, Into) -> opencl_storage:storage(Array) =:= opencl_storage:storage(Into).

%% For a kernel that needs a whole array of the type `Work', which is then converted if it has to be.
-spec write_as(result(), opencl_type:t(), uses(), fun((opencl_array:t()) -> ok)) -> opencl_array:t().
write_as(#{type := Type} = Result, Work, Uses, Fun) ->
    case opencl_type:has_bits_of(Type, Work) of
        true -> write(Result, Uses, whole, Fun);
        false -> opencl_storage:using(write(Result#{type := Work, into => undefined}, [], whole, Fun),
                                      fun(New) -> copy(New, Result) end)
    end.

-spec copy(opencl_array:t()) -> opencl_array:t().
copy(Array) -> copy(Array, Array).

%% Broadcasts and converts as the result needs.
-spec copy(opencl_array:t(), result()) -> opencl_array:t().
copy(#{type := Type} = Array, #{type := Type} = Result) ->
    own(Result, bits, [{x, opencl_operands:element(opencl_storage:as_bits(Array))}], <<"x">>);
copy(#{type := {f, 64}} = Array, #{type := {f, 16}} = Result) ->
    %% By way of a float it would be rounded twice.
    own(Result, bits, [{x, opencl_operands:element(Array)}],
        "ushort bits; vstore_half(x, 0, (half *) &bits); return bits;");
copy(#{type := From} = Array, #{type := To} = Result) ->
    _ = opencl_type:convert(From, To, []),
    own(Result, value, [{x, {element, Array, To}}], <<"x">>).

-spec contiguous(opencl_array:t()) -> opencl_array:t().
contiguous(Array) ->
    case opencl_storage:is_contiguous(Array) of true -> Array; false -> copy(Array) end.

%% These call `Fun' with the array if it will do, and otherwise with a temporary copy.
-spec with_whole(opencl_array:t(), opencl_type:t(), fun((opencl_array:t()) -> Result)) -> Result.
with_whole(#{type := Own} = Array, Type, Fun) ->
    case opencl_storage:is_whole(Array) andalso opencl_type:has_bits_of(Own, Type) of
        true -> Fun(Array);
        false -> opencl_storage:using(copy(Array, Array#{type := Type}), Fun)
    end.

-spec with_contiguous(opencl_array:t(), fun((opencl_array:t()) -> Result)) -> Result.
with_contiguous(Array, Fun) ->
    case opencl_storage:is_contiguous(Array) of
        true -> Fun(Array);
        false -> opencl_storage:using(copy(Array), Fun)
    end.
