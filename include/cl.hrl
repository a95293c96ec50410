%% The records, types and macros of the classic API.
-ifndef(__CL_HRL__).
-define(__CL_HRL__, true).

%% What clu:setup/1 returns.
-record(cl, {platform, devices, context}).

-record(cl_image_format, {
    cl_channel_order :: cl_channel_order() | undefined,
    cl_channel_type :: cl_channel_type() | undefined
}).

-record(cl_image_desc, {
    image_type :: cl_mem_object_type() | undefined,
    image_width :: non_neg_integer() | undefined,
    image_height :: non_neg_integer() | undefined,
    image_depth :: non_neg_integer() | undefined,
    image_array_size :: non_neg_integer() | undefined,
    image_row_pitch :: non_neg_integer() | undefined,
    image_slice_pitch = 1 :: non_neg_integer(),
    num_mip_levels = 0 :: non_neg_integer(),
    num_samples = 0 :: non_neg_integer(),
    buffer :: cl_mem() | undefined
}).

-type cl_platform_id() :: {platform_t, non_neg_integer(), reference()}.
-type cl_device_id() :: {device_t, non_neg_integer(), reference()}.
-type cl_context() :: {context_t, non_neg_integer(), reference()}.
-type cl_queue() :: {command_queue_t, non_neg_integer(), reference()}.
-type cl_mem() :: {mem_t, non_neg_integer(), reference()}.
-type cl_sampler() :: {sampler_t, non_neg_integer(), reference()}.
-type cl_program() :: {program_t, non_neg_integer(), reference()}.
-type cl_kernel() :: {kernel_t, non_neg_integer(), reference()}.
-type cl_event() :: {event_t, non_neg_integer(), reference()}.
-type cl_error() :: atom().
-type cl_channel_order() :: atom().
-type cl_channel_type() :: atom().
-type cl_mem_object_type() :: atom().
-type cl_char() :: integer().
-type cl_short() :: integer().
-type cl_int() :: integer().
-type cl_long() :: integer().
-type cl_uchar() :: non_neg_integer().
-type cl_ushort() :: non_neg_integer().
-type cl_uint() :: non_neg_integer().
-type cl_ulong() :: non_neg_integer().
-type cl_half() :: float().
-type cl_float() :: float().
-type cl_double() :: float().

%% Segments of binaries, as in <<?cl_float4(1, 0, 0, 1), ?cl_uint(N)>>.
-define(POINTER_SIZE, 64).
-define(SIZE_SIZE, 64).
-define(int8_t(N), N:8/signed-native).
-define(u_int8_t(N), N:8/unsigned-native).
-define(int16_t(N), N:16/signed-native).
-define(u_int16_t(N), N:16/unsigned-native).
-define(int32_t(N), N:32/signed-native).
-define(u_int32_t(N), N:32/unsigned-native).
-define(int64_t(N), N:64/signed-native).
-define(u_int64_t(N), N:64/unsigned-native).
-define(float_t(N), N:32/float-native).
-define(double_t(N), N:64/float-native).
-define(pointer_t(N), N:?POINTER_SIZE/unsigned-native).
-define(size_t(N), N:?SIZE_SIZE/unsigned-native).

-define(cl_char(N), ?int8_t(N)).
-define(cl_uchar(N), ?u_int8_t(N)).
-define(cl_short(N), ?int16_t(N)).
-define(cl_ushort(N), ?u_int16_t(N)).
-define(cl_int(N), ?int32_t(N)).
-define(cl_uint(N), ?u_int32_t(N)).
-define(cl_long(N), ?int64_t(N)).
-define(cl_ulong(N), ?u_int64_t(N)).
-define(cl_half(N), ?u_int16_t(N)).
-define(cl_float(N), ?float_t(N)).
-define(cl_double(N), ?double_t(N)).
-define(cl_pointer(N), ?pointer_t(N)).
-define(cl_size(N), ?size_t(N)).
-define(cl_platform_id(N), ?cl_pointer(N)).
-define(cl_device_id(N), ?cl_pointer(N)).
-define(cl_context(N), ?cl_pointer(N)).
-define(cl_command_queue(N), ?cl_pointer(N)).
-define(cl_mem(N), ?cl_pointer(N)).
-define(cl_program(N), ?cl_pointer(N)).
-define(cl_kernel(N), ?cl_pointer(N)).
-define(cl_event(N), ?cl_pointer(N)).
-define(cl_sampler(N), ?cl_pointer(N)).
-define(cl_bitfield(N), ?cl_ulong(N)).
-define(cl_device_type(N), ?cl_bitfield(N)).
-define(cl_device_address_info(N), ?cl_bitfield(N)).
-define(cl_device_fp_config(N), ?cl_bitfield(N)).
-define(cl_device_exec_capabilities(N), ?cl_bitfield(N)).
-define(cl_command_queue_properties(N), ?cl_bitfield(N)).
-define(cl_mem_flags(N), ?cl_bitfield(N)).
-define(cl_map_flags(N), ?cl_bitfield(N)).
-define(cl_build_status(N), ?cl_int(N)).
-define(cl_bool(N), ?cl_uint(N)).
-define(cl_platform_info(N), ?cl_uint(N)).
-define(cl_device_info(N), ?cl_uint(N)).
-define(cl_device_mem_cache_type(N), ?cl_uint(N)).
-define(cl_device_local_mem_type(N), ?cl_uint(N)).
-define(cl_context_info(N), ?cl_uint(N)).
-define(cl_command_queue_info(N), ?cl_uint(N)).
-define(cl_channel_order(N), ?cl_uint(N)).
-define(cl_channel_type(N), ?cl_uint(N)).
-define(cl_mem_object_type(N), ?cl_uint(N)).
-define(cl_mem_info(N), ?cl_uint(N)).
-define(cl_image_info(N), ?cl_uint(N)).
-define(cl_addressing_mode(N), ?cl_uint(N)).
-define(cl_filter_mode(N), ?cl_uint(N)).
-define(cl_sampler_info(N), ?cl_uint(N)).
-define(cl_program_info(N), ?cl_uint(N)).
-define(cl_program_build_info(N), ?cl_uint(N)).
-define(cl_kernel_info(N), ?cl_uint(N)).
-define(cl_kernel_work_group_info(N), ?cl_uint(N)).
-define(cl_event_info(N), ?cl_uint(N)).
-define(cl_command_type(N), ?cl_uint(N)).
-define(cl_profiling_info(N), ?cl_uint(N)).

-define(cl_char2(A, B), ?cl_char(A), ?cl_char(B)).
-define(cl_char4(A, B, C, D), ?cl_char2(A, B), ?cl_char2(C, D)).
-define(cl_char8(A, B, C, D, E, F, G, H), ?cl_char4(A, B, C, D), ?cl_char4(E, F, G, H)).
-define(cl_char16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_char8(A, B, C, D, E, F, G, H), ?cl_char8(I, J, K, L, M, N, O, P)).

-define(cl_uchar2(A, B), ?cl_uchar(A), ?cl_uchar(B)).
-define(cl_uchar4(A, B, C, D), ?cl_uchar2(A, B), ?cl_uchar2(C, D)).
-define(cl_uchar8(A, B, C, D, E, F, G, H), ?cl_uchar4(A, B, C, D), ?cl_uchar4(E, F, G, H)).
-define(cl_uchar16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_uchar8(A, B, C, D, E, F, G, H), ?cl_uchar8(I, J, K, L, M, N, O, P)).

-define(cl_short2(A, B), ?cl_short(A), ?cl_short(B)).
-define(cl_short4(A, B, C, D), ?cl_short2(A, B), ?cl_short2(C, D)).
-define(cl_short8(A, B, C, D, E, F, G, H), ?cl_short4(A, B, C, D), ?cl_short4(E, F, G, H)).
-define(cl_short16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_short8(A, B, C, D, E, F, G, H), ?cl_short8(I, J, K, L, M, N, O, P)).

-define(cl_ushort2(A, B), ?cl_ushort(A), ?cl_ushort(B)).
-define(cl_ushort4(A, B, C, D), ?cl_ushort2(A, B), ?cl_ushort2(C, D)).
-define(cl_ushort8(A, B, C, D, E, F, G, H), ?cl_ushort4(A, B, C, D), ?cl_ushort4(E, F, G, H)).
-define(cl_ushort16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_ushort8(A, B, C, D, E, F, G, H), ?cl_ushort8(I, J, K, L, M, N, O, P)).

-define(cl_int2(A, B), ?cl_int(A), ?cl_int(B)).
-define(cl_int4(A, B, C, D), ?cl_int2(A, B), ?cl_int2(C, D)).
-define(cl_int8(A, B, C, D, E, F, G, H), ?cl_int4(A, B, C, D), ?cl_int4(E, F, G, H)).
-define(cl_int16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_int8(A, B, C, D, E, F, G, H), ?cl_int8(I, J, K, L, M, N, O, P)).

-define(cl_uint2(A, B), ?cl_uint(A), ?cl_uint(B)).
-define(cl_uint4(A, B, C, D), ?cl_uint2(A, B), ?cl_uint2(C, D)).
-define(cl_uint8(A, B, C, D, E, F, G, H), ?cl_uint4(A, B, C, D), ?cl_uint4(E, F, G, H)).
-define(cl_uint16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_uint8(A, B, C, D, E, F, G, H), ?cl_uint8(I, J, K, L, M, N, O, P)).

-define(cl_long2(A, B), ?cl_long(A), ?cl_long(B)).
-define(cl_long4(A, B, C, D), ?cl_long2(A, B), ?cl_long2(C, D)).
-define(cl_long8(A, B, C, D, E, F, G, H), ?cl_long4(A, B, C, D), ?cl_long4(E, F, G, H)).
-define(cl_long16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_long8(A, B, C, D, E, F, G, H), ?cl_long8(I, J, K, L, M, N, O, P)).

-define(cl_ulong2(A, B), ?cl_ulong(A), ?cl_ulong(B)).
-define(cl_ulong4(A, B, C, D), ?cl_ulong2(A, B), ?cl_ulong2(C, D)).
-define(cl_ulong8(A, B, C, D, E, F, G, H), ?cl_ulong4(A, B, C, D), ?cl_ulong4(E, F, G, H)).
-define(cl_ulong16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_ulong8(A, B, C, D, E, F, G, H), ?cl_ulong8(I, J, K, L, M, N, O, P)).

-define(cl_float2(A, B), ?cl_float(A), ?cl_float(B)).
-define(cl_float4(A, B, C, D), ?cl_float2(A, B), ?cl_float2(C, D)).
-define(cl_float8(A, B, C, D, E, F, G, H), ?cl_float4(A, B, C, D), ?cl_float4(E, F, G, H)).
-define(cl_float16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_float8(A, B, C, D, E, F, G, H), ?cl_float8(I, J, K, L, M, N, O, P)).

-define(cl_double2(A, B), ?cl_double(A), ?cl_double(B)).
-define(cl_double4(A, B, C, D), ?cl_double2(A, B), ?cl_double2(C, D)).
-define(cl_double8(A, B, C, D, E, F, G, H), ?cl_double4(A, B, C, D), ?cl_double4(E, F, G, H)).
-define(cl_double16(A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P),
    ?cl_double8(A, B, C, D, E, F, G, H), ?cl_double8(I, J, K, L, M, N, O, P)).

%% The limits of OpenCL C's types.
-define(CL_CHAR_BIT, 8).
-define(CL_SCHAR_MIN, (-16#80)).
-define(CL_SCHAR_MAX, 16#7F).
-define(CL_CHAR_MIN, ?CL_SCHAR_MIN).
-define(CL_CHAR_MAX, ?CL_SCHAR_MAX).
-define(CL_UCHAR_MAX, 16#FF).
-define(CL_SHRT_MIN, (-16#8000)).
-define(CL_SHRT_MAX, 16#7FFF).
-define(CL_USHRT_MAX, 16#FFFF).
-define(CL_INT_MIN, (-16#80000000)).
-define(CL_INT_MAX, 16#7FFFFFFF).
-define(CL_UINT_MAX, 16#FFFFFFFF).
-define(CL_LONG_MIN, (-16#8000000000000000)).
-define(CL_LONG_MAX, 16#7FFFFFFFFFFFFFFF).
-define(CL_ULONG_MAX, 16#FFFFFFFFFFFFFFFF).
-define(CL_FLT_RADIX, 2).
-define(CL_FLT_DIG, 6).
-define(CL_FLT_MANT_DIG, 24).
-define(CL_FLT_MIN_EXP, -125).
-define(CL_FLT_MAX_EXP, 128).
-define(CL_FLT_MIN_10_EXP, -37).
-define(CL_FLT_MAX_10_EXP, 38).
-define(CL_FLT_MIN, 1.17549435e-38).
-define(CL_FLT_MAX, 3.40282347e38).
-define(CL_FLT_EPSILON, 1.1920929e-7).
-define(CL_DBL_RADIX, 2).
-define(CL_DBL_DIG, 15).
-define(CL_DBL_MANT_DIG, 53).
-define(CL_DBL_MIN_EXP, -1021).
-define(CL_DBL_MAX_EXP, 1024).
-define(CL_DBL_MIN_10_EXP, -307).
-define(CL_DBL_MAX_10_EXP, 308).
-define(CL_DBL_MIN, 2.2250738585072014e-308).
-define(CL_DBL_MAX, 1.7976931348623157e308).
-define(CL_DBL_EPSILON, 2.220446049250313e-16).

-endif.
