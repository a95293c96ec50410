%% @doc Creates samplers, which say how a kernel reads an image between its pixels and beyond its edges. Give one to
%% {@link opencl:launch/4} for a `sampler_t' parameter.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Sampler} = opencl_sampler:new(Device),
%% opencl:info(Sampler, addressing_mode).
%% %=> {ok, clamp_to_edge}
%% '''
-module(opencl_sampler).

-export([new/1, new/2]).
-export_type([t/0]).

-type t() :: opencl:handle().
%% A sampler, for any kernel and image of its context.

%% @equiv new(Context, #{})
-spec new(opencl_context:like()) -> opencl:result(t()).
new(Context) -> new(Context, #{}).

%% @doc Creates a sampler.
%%
%% Options:
%% <ul>
%% <li>`normalized': whether coordinates run from 0 to 1, and not in pixels. By default `false'.</li>
%% <li>`filter': `nearest', the default, or `linear' to interpolate.</li>
%% <li>`addressing': what lies outside the image: `clamp_to_edge', the default, `clamp' for the border colour, or
%%   `none'; with `normalized' also `repeat' and `mirrored_repeat'.</li>
%% </ul>
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Sampler} = opencl_sampler:new(Device, #{normalized => true, filter => linear, addressing => repeat}),
%% opencl:info(Sampler, filter_mode).
%% %=> {ok, linear}
%% '''
-spec new(opencl_context:like(), opencl:options()) -> opencl:result(t()).
new(Context, Options) ->
    opencl_options:with(Options, #{normalized => false, addressing => clamp_to_edge, filter => nearest}, fun(Given) ->
        #{normalized := Normalized, addressing := Addressing, filter := Filter} = Given,
        Arguments = [opencl_handle:to_context(Context), Normalized, Addressing, Filter],
        {ok, opencl_wrapper:wrap(opencl_error:value(opencl_call:dirty(create_sampler, Arguments)), undefined)}
    end).
