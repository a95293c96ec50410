%% @private
%% The classic API's info keys, in its order, and the shapes of its answers.
-module(opencl_classic_info).

-export([keys/1, all/3, one/4, parameters/1]).

-spec keys(atom()) -> [atom()].
keys(platform) ->
    [profile, version, name, vendor, extensions];
keys(device) ->
    keys(device_10) ++ keys(device_11) ++ keys(device_12) ++ [max_read_write_image_args, il_version];
keys(device_10) ->
    [type, vendor_id, max_compute_units, max_work_item_dimensions, max_work_group_size, max_work_item_sizes,
     preferred_vector_width_char, preferred_vector_width_short, preferred_vector_width_int,
     preferred_vector_width_long, preferred_vector_width_float, preferred_vector_width_double,
     max_clock_frequency, address_bits, max_read_image_args, max_write_image_args, max_mem_alloc_size,
     image2d_max_width, image2d_max_height, image3d_max_width, image3d_max_height, image3d_max_depth,
     image_support, max_parameter_size, max_samplers, mem_base_addr_align, min_data_type_align_size,
     single_fp_config, global_mem_cache_type, global_mem_cacheline_size, global_mem_cache_size,
     global_mem_size, max_constant_buffer_size, max_constant_args, local_mem_type, local_mem_size,
     error_correction_support, profiling_timer_resolution, endian_little, available, compiler_available,
     execution_capabilities, queue_properties, name, vendor, driver_version, profile, version, extensions,
     platform];
keys(device_11) ->
    [preferred_vector_width_half, host_unified_memory, native_vector_width_char, native_vector_width_short,
     native_vector_width_int, native_vector_width_long, native_vector_width_float, native_vector_width_double,
     native_vector_width_half, opencl_c_version];
keys(device_12) ->
    [double_fp_config, linker_available, built_in_kernels, image_max_buffer_size, image_max_array_size,
     parent_device, partition_max_sub_devices, partition_properties, partition_affinity_domain,
     partition_type, reference_count, preferred_interop_user_sync, printf_buffer_size];
keys(context) -> [reference_count, devices, properties];
keys(queue) -> [context, device, reference_count, properties];
keys(memory) -> [object_type, flags, size, host_ptr, map_count, reference_count, context];
keys(image) -> [format, element_size, row_pitch, slice_pitch, width, height, depth];
keys(sampler) -> [reference_count, context, normalized_coords, addressing_mode, filter_mode];
keys(program) -> [reference_count, context, num_devices, devices, source, binary_sizes, binaries];
keys(build) -> [status, options, log];
keys(kernel) -> [function_name, num_args, reference_count, context, program];
keys(work_group) -> [work_group_size, compile_work_group_size, local_mem_size];
keys(parameter) -> [address_qualifier, access_qualifier, type_name, type_qualifier, name];
keys(event) -> [command_queue, command_type, reference_count, execution_status];
keys(profile) -> [command_queued, command_submit, command_start, command_end, command_complete].

-spec all(atom(), term(), term()) -> term().
all(Topic, Handle, Detail) ->
    opencl_info:each(keys(Topic), fun(Key) -> one(Topic, Handle, Detail, Key) end).

-spec one(atom(), term(), term(), term()) -> term().
one(Topic, Handle, Detail, Key) ->
    Result = opencl_classic:result(opencl_call:info(Topic, Handle, Detail, modern_key(Topic, Key))),
    opencl_classic:then(Result, fun(Value) -> {ok, shape(Key, Value)} end).

-spec parameters(term()) -> term().
parameters(Kernel) ->
    opencl_classic:then(one(kernel, Kernel, none, num_args), fun(Count) ->
        opencl_info:each(lists:seq(0, Count - 1), fun(Index) -> all(parameter, Kernel, Index) end)
    end).

-spec modern_key(atom(), term()) -> term().
modern_key(memory, object_type) -> type;
modern_key(profile, command_queued) -> queued;
modern_key(profile, command_submit) -> submit;
modern_key(profile, command_start) -> start;
modern_key(profile, command_end) -> 'end';
modern_key(profile, command_complete) -> complete;
modern_key(_, Key) -> Key.

%% The odd shapes are the C binding's own, and programs may match on them.
-spec shape(atom(), term()) -> term().
shape(binaries, Binaries) -> Binaries;
shape(il, Binary) -> Binary;
shape(partition_properties, Schemes) -> lists:append([[Scheme, undefined] || Scheme <- Schemes]);
shape(partition_affinity_domain, []) -> undefined;
shape(type_qualifier, []) -> none;
shape(type_qualifier, [Only]) -> Only;
shape(type_qualifier, Several) ->
    lists:sum([map_get(Name, #{const => 1, restrict => 2, volatile => 4, pipe => 8}) || Name <- Several]);
shape(command_type, Type) ->
    Numbered = #{read_buffer_rect => 16#1201, write_buffer_rect => 16#1202, copy_buffer_rect => 16#1203,
                 user => 16#1204, barrier => 16#1205, migrate_mem_objects => 16#1206, fill_buffer => 16#1207,
                 fill_image => 16#1208},
    maps:get(Type, Numbered, Type);
shape(_, {separated, Text, _}) -> binary_to_list(Text);
shape(_, Text) when is_binary(Text) -> binary_to_list(Text);
shape(_, Value) -> Value.
