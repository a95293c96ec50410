%% @private
%% The two launches of scan.cl: one totals each part, and one emits.
-module(opencl_scan_passes).

-export([plan/5, run/1, with_totals/2, sum/2, emit/2]).
-export_type([plan/0]).

-type plan() :: #{queue := opencl_queue:t(), kernel := opencl_template:kernel(), operator := opencl_operator:t(),
                  width := pos_integer(), run := pos_integer(), parts := pos_integer()}.

%% In elements: room for a value with its flag.
-define(STATE_SIZE, 8).

%% `Code' defines `VALUE', `COMBINE', `EMIT' and perhaps `HEAD', over a shape that is not empty.
-spec plan(opencl_queue:t(), opencl_shape:t(), opencl_operator:t(), opencl_operands:code(), opencl_target:cost()) ->
    plan().
plan(Queue, Shape, #{type := Type} = Operator, Code, Cost) ->
    #{width := Width} = Bound = opencl_operands:bind(Code, Shape, 0),
    #{group := Group} = Kernel = opencl_template:prepare(Queue, scan, [{'T', opencl_type:c_name(Type)}], Bound),
    Run = opencl_target:run(opencl_target:profile(Queue), Group, Width, Cost),
    #{queue => Queue, kernel => Kernel, operator => Operator, width => Width, run => Run,
      parts => opencl_shape:ceiling(Width, Run)}.

-spec run(plan()) -> ok.
run(#{parts := 1} = Plan) -> emit(Plan, null);
run(Plan) -> with_totals(Plan, fun(Totals) -> emit(Plan, Totals) end).

-spec with_totals(plan(), fun((opencl_array:t()) -> Result)) -> Result.
with_totals(#{queue := Queue, operator := #{type := Type}, parts := Parts, kernel := Kernel} = Plan, Fun) ->
    opencl_storage:using(opencl_storage:new(Queue, Type, {?STATE_SIZE * Parts}), fun(Totals) ->
        %% A new result that this pass was given would be zeroed for nothing.
        #{arguments := Arguments, outputs := Outputs} = Kernel,
        Unread = Outputs -- (Arguments -- Outputs),
        Blanked = [case lists:member(Argument, Unread) of true -> null; false -> Argument end || Argument <- Arguments],
        launch(Plan#{kernel := Kernel#{arguments := Blanked, outputs := []}}, {output, Totals}, 0),
        Fun(Totals)
    end).

%% Waits for the totals of a plain scan of integers, and adds them.
-spec sum(plan(), opencl_array:t()) -> integer().
sum(#{parts := Parts}, #{type := Type} = Totals) ->
    lists:sum(opencl_values:decode(Type, opencl_storage:read(opencl_storage:view(Totals, {Parts}, 0, [1])))).

-spec emit(plan(), opencl_array:t() | null) -> ok.
emit(Plan, Totals) -> launch(Plan, Totals, 1).

-spec launch(plan(), term(), 0 | 1) -> ok.
launch(#{queue := Queue, kernel := Kernel, operator := #{neutral := Neutral}, width := Width, run := Run,
         parts := Parts},
       Totals, Emitting) ->
    opencl_template:launch(Queue, Kernel, [Totals, Neutral, Emitting, Width, Run], Parts).
