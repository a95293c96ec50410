%% @private
%% Nx's products, convolutions, triangular systems and Fourier transforms.
-module(opencl_tensor_linear).

-export([apply/3]).

-compile({no_auto_import, [apply/3]}).

-import(opencl_node, [map/2, reshape/2]).

-type array() :: opencl_array:t().

-spec apply(term(), [opencl_tensor_value:t()], opencl_tensor_value:template()) -> opencl_tensor_value:t().
apply(Operation, Operands, Result) ->
    Arrays = [opencl_tensor_value:as(Value, Result) || Value <- Operands],
    opencl_tensor_value:finish(compute(Operation, Arrays), Result).

-spec compute(term(), [array()]) -> array().
compute({dot, Contracted, Batch}, [A, B]) ->
    opencl_matmul:matmul(A, B, #{contract => Contracted, batch => Batch});
compute({dot, {SummedA, SummedB} = Contracted, {BatchA, BatchB} = Batch, Later}, [#{shape := OfA} = A, B]) ->
    {Shared, Free} = lists:split(length(BatchA), lists:sort(Later)),
    {FreeA, FreeB} = lists:split(tuple_size(OfA) - length(BatchA ++ SummedA), Free),
    case Shared ++ FreeB ++ FreeA of
        %% With its operands swapped it is made in that order, and the two transpositions cancel.
        Later -> opencl_node:permute(compute({dot, {SummedB, SummedA}, {BatchB, BatchA}}, [B, A]),
                                     opencl_shape:inverse(Later));
        _ -> compute({dot, Contracted, Batch}, [A, B])
    end;
compute({conv, #{input_order := OfInput, kernel_order := OfKernel, output_order := OfOutput, groups := Groups,
                 batch_groups := BatchGroups} = Options}, [Input, Kernel]) ->
    Order = fun(Array, Axes) -> opencl_view:transpose(Array, #{axes => Axes}) end,
    Own = (maps:with([strides, padding, dilations, input_dilations], Options))#{groups => Groups * BatchGroups},
    Innermost = case lists:last(opencl_shape:inverse(OfInput)) of 0 -> batch; 1 -> channels; _ -> space end,
    Images = as_channels(Order(Input, OfInput), BatchGroups),
    Order(opencl_convolution:conv(Images, Order(Kernel, OfKernel), Innermost, Own), opencl_shape:inverse(OfOutput));
compute({triangular_solve, #{transform := Transform} = Options}, [A, B]) ->
    Own = (maps:remove(transform, Options))#{transpose => Transform =:= transpose},
    Solved = opencl_solve:triangular_solve(if Transform =:= conjugate -> map(conjugate, [A]); true -> A end, B, Own),
    check_regular(A),
    Solved;
compute({fft, Direction, Axis, Length, Negligible}, [Array]) ->
    #{type := Type} = Spectrum = opencl_fft:transform(Direction, Array, #{axis => Axis, length => Length}),
    [Zero, Least] = [opencl_node:scalar(opencl_type:real(Type), N) || N <- [0, Negligible]],
    map(complex, [map(select, [map(less_equal, [map(abs, [Part]), Least]), Zero, Part])
                  || Name <- [real, imag], Part <- [map(Name, [Spectrum])]]).

%% Each part of the batch has its own filters, as a group of channels would.
-spec as_channels(array(), pos_integer()) -> array().
as_channels(#{shape := Shape} = Input, Groups) ->
    [Batch, Channels | Sizes] = tuple_to_list(Shape),
    Parts = opencl_view:reshape(Input, [Groups, Batch div Groups, Channels | Sizes]),
    reshape(opencl_node:move(Parts, 0, 1), [Batch div Groups, Groups * Channels | Sizes]).

-spec check_regular(array()) -> ok.
check_regular(#{type := Type, shape := Shape} = Matrices) ->
    Size = element(tuple_size(Shape), Shape),
    Diagonals = opencl_node:view(Matrices, {opencl_shape:count(Shape) div max(1, Size * Size), Size}, 0,
                                 [Size * Size, Size + 1]),
    HasZero = opencl_reduce:truth(any, map(equal, [Diagonals, opencl_node:constant(Type, 0)]), #{axis => [0, 1]}),
    opencl_eager:verify([HasZero], fun([Flag]) ->
        opencl_storage:values(Flag) =:= [0] orelse opencl_error:fail(singular, "can't solve for singular matrix", [])
    end).
