%% @private
%% Chooses how a kernel's fused nodes are laid over the device, and gives its launches.
-module(opencl_schedule).

-export([steps/3]).
-export_type([kind/0]).

%% What a kernel is built around: nothing but a loop; some reductions along its rows; one reduction, product, scan
%% or sort, whose results the rest takes up; or the algorithm of its own root.
-type kind() :: loop | {rows, Rows :: pos_integer(), [opencl_lowering:id()]}
                | {reduce | dot | scan | sort, opencl_lowering:id()} | own.

-spec steps(opencl_queue:t(), kind(), opencl_lowering:fusion()) -> [opencl_template:step()].
steps(Queue, loop, Fusion) -> opencl_loop_schedule:loop(Queue, Fusion);
steps(Queue, {rows, Rows, Reductions}, Fusion) -> opencl_reduce_schedule:rows(Queue, Rows, Reductions, Fusion);
steps(Queue, {reduce, Id}, Fusion) -> opencl_reduce_schedule:reduce(Queue, Id, Fusion);
steps(Queue, {dot, Id}, Fusion) -> opencl_matmul_schedule:dot(Queue, Id, Fusion);
steps(Queue, {scan, Id}, Fusion) -> opencl_scan_schedule:scan(Queue, Id, Fusion);
steps(Queue, {sort, Id}, Fusion) -> opencl_sort_schedule:sort(Queue, Id, Fusion);
steps(Queue, own, #{nodes := Nodes, root := Root} = Fusion) ->
    {Operation, _, _, _} = Node = map_get(Root, Nodes),
    case element(1, Operation) of
        assemble -> opencl_loop_schedule:assemble(Queue, Node, Fusion);
        for -> opencl_loop_schedule:for(Queue, Node, Fusion);
        routine -> opencl_loop_schedule:routine(Queue, Node, Fusion);
        owners -> opencl_count_schedule:owners(Queue, Node, Fusion);
        histogram -> opencl_count_schedule:histogram(Queue, Node, Fusion);
        compact -> opencl_scan_schedule:compact(Queue, Node, Fusion);
        fft -> opencl_fft_schedule:pass(Queue, Node, Fusion)
    end.
