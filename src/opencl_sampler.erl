%% @doc Samplers: how a kernel reads an image.
-module(opencl_sampler).

-export([new/1, new/2]).
-export_type([t/0]).

-type t() :: opencl:handle().

%% @equiv new(Context, #{})
-spec new(opencl_context:like()) -> opencl:result(t()).
new(Context) -> new(Context, #{}).

%% @doc Options, with the default first: `normalized' coordinates (`false', `true'); `filter'
%% (`nearest', `linear'); `addressing' (`clamp_to_edge', `clamp', `repeat', `mirrored_repeat', `none').
-spec new(opencl_context:like(), opencl:options()) -> opencl:result(t()).
new(Context, Options) ->
    opencl_options:with(Options, #{normalized => false, addressing => clamp_to_edge, filter => nearest}, fun(Given) ->
        #{normalized := Normalized, addressing := Addressing, filter := Filter} = Given,
        Arguments = [opencl_handle:to_context(Context), Normalized, Addressing, Filter],
        {ok, opencl_wrapper:wrap(opencl_error:value(opencl_call:dirty(create_sampler, Arguments)), undefined)}
    end).
