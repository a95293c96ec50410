%% The types in the specs of cl and its subsets.
-include("../../include/cl.hrl").

-type result() :: ok | {error, cl_error()}.
%% Success, or the name of OpenCL's error.

-type result(Value) :: {ok, Value} | {error, cl_error()}.
%% A value, or the name of OpenCL's error.

-type event() :: result(cl_event()).
%% The event of a command that was enqueued, or why it was refused.

-type flags() :: atom() | [atom()].
%% One of OpenCL's flags in lower case without its prefix, such as `read_only', or a list of them.

-type size() :: non_neg_integer().
%% A size, an offset, a pitch or an index.

-type sizes() :: [size()].
%% One to three dimensions, where the first varies fastest.
