// Calls the copy of a user's function that notes the types of its results. It never looks at its other arguments.

KERNEL ocl_probe(global uint *types) { ocl_copy(types ZEROS); }
