%% @private
%% State in the process dictionary that lasts for one call.
-module(opencl_dictionary).

-export([with/3]).

%% Calls `Fun' with `Key' bound, and then restores what was there, so that such calls can nest.
-spec with(atom(), term(), fun(() -> Value)) -> Value.
with(Key, Bound, Fun) ->
    Outer = put(Key, Bound),
    try Fun() after if Outer =:= undefined -> erase(Key); true -> put(Key, Outer) end end.
