%% @private
%% Maps a user's expression over arrays.
-module(opencl_expression).

-export([map/3]).

-spec map(term(), term(), term()) -> opencl_array:t().
map(Inputs, Expression, Options) ->
    Given = opencl_options:parse(Options, (opencl_inputs:scope_defaults())#{type => undefined, into => undefined}),
    #{type := Common} = Scope = opencl_inputs:scope(Inputs, Given),
    Type = opencl_map:result_type(Given, Common),
    Code = opencl_inputs:function(Scope, Type, expression, Expression),
    opencl_map:run(opencl_map:result(Scope#{type := Type}, Given), Code, unknown).
