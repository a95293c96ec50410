%% The types in the specs of cl and its subsets.
-include("../../include/cl.hrl").

-type result() :: ok | {error, cl_error()}.
-type result(Value) :: {ok, Value} | {error, cl_error()}.
-type event() :: result(cl_event()).
-type flags() :: atom() | [atom()].
-type size() :: non_neg_integer().
-type sizes() :: [size()].
