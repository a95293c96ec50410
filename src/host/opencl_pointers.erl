%% @private
%% Notices an array that is given to a C kernel's pointer of another type. Programs may mean to reinterpret its bytes,
%% so that is a warning, and an error only in checked mode.
-module(opencl_pointers).

-export([check/2]).

-include_lib("kernel/include/logger.hrl").

%% Whatever else is wrong with the kernel or its arguments is for the launch to report.
-spec check(term(), term()) -> ok.
check(Kernel, Arguments) ->
    case arrays(Arguments, 0) of
        [] -> ok;
        Arrays -> lists:foreach(fun(Misread) -> report(Misread, Arguments) end, misread(Kernel, Arrays))
    end.

%% A complex number counts as two floats.
-spec arrays(term(), non_neg_integer()) -> [{non_neg_integer(), IsFloat :: boolean(), Bytes :: integer()}].
arrays([#{'__struct__' := 'Elixir.OpenCL.Array', type := {Kind, Bits}} | Rest], Index)
  when is_atom(Kind), is_integer(Bits) ->
    [{Index, Kind =:= f orelse Kind =:= c, if Kind =:= c -> Bits div 16; true -> Bits div 8 end}
     | arrays(Rest, Index + 1)];
arrays([_ | Rest], Index) -> arrays(Rest, Index + 1);
arrays(_, _) -> [].

-spec misread(term(), [tuple()]) -> [tuple()].
misread(Kernel, Arrays) ->
    case opencl_call:run(misread_arrays, [Kernel, Arrays]) of
        {ok, Misread} -> Misread;
        miss -> ok = opencl_error:value(opencl_call:job(find_pointees, [Kernel])), misread(Kernel, Arrays);
        {error, _} -> []
    end.

-spec report({non_neg_integer(), binary(), binary(), integer()}, [term()]) -> ok.
report({Index, Parameter, Wanted, Source}, Arguments) ->
    #{type := {Kind, Bits}} = lists:nth(Index + 1, Arguments),
    Format = "~ts points to ~ts, but the array has `~ts~b`, so its bytes would be misread; convert it with "
             "as_type, or cast the pointer in the kernel if that is meant",
    Words = [Parameter, Wanted, Kind, Bits],
    Text = fun() -> opencl_message:plain(opencl_message:format(Format, Words)) end,
    case opencl_config:get(checked, false) of
        true -> opencl_error:fail(invalid_argument, Format, Words);
        _ -> opencl_cache:fetch({?MODULE, Source, Parameter}, fun() -> ?LOG_WARNING("~ts", [Text()]) end)
    end.
