%% @private
%% Finds vendors' drivers that are installed but that the OpenCL loader has not been told of. The loader opens only
%% the libraries that an .icd file names, and containers often have a GPU's library without that file.
-module(opencl_icd).

-export([explain_unregistered/1]).

%% The driver, its library, the usual name of its .icd file, and a pattern for its platform's name.
-define(DRIVERS, [
    {"NVIDIA's OpenCL driver", "libnvidia-opencl", "nvidia.icd", "^NVIDIA"},
    {"AMD's OpenCL driver", "libamdocl64", "amdocl64.icd", "^AMD"},
    {"Intel's OpenCL driver for GPUs", "libigdrcl", "intel.icd", "^Intel.*Graphics"},
    {"Mesa's OpenCL driver", "libRusticlOpenCL", "rusticl.icd", "^rusticl"}
]).

%% A paragraph with the remedy for each such driver. `Platforms' are the names of those that the loader did find.
-spec explain_unregistered([binary()]) -> [unicode:chardata()].
explain_unregistered(Platforms) ->
    Folder = vendors_folder(),
    %% A variable that names one driver, and not a folder, leaves the others out on purpose.
    case filelib:is_regular(Folder) orelse re:run(Folder, "\\.(icd|so[.0-9]*)$", [unicode]) =/= nomatch of
        true ->
            [];
        false ->
            Registered = registered(Folder),
            [explain(Driver, Path, Folder, File)
             || {Driver, Library, File, Platform} <- ?DRIVERS,
                not lists:any(fun(Name) -> re:run(Name, Platform) =/= nomatch end, Platforms),
                binary:match(Registered, list_to_binary(Library)) =:= nomatch,
                Path <- lists:sublist(installed(Library), 1)]
    end.

-spec vendors_folder() -> string().
vendors_folder() ->
    hd([Folder || Variable <- ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"], [_ | _] = Folder <- [os:getenv(Variable)]]
       ++ ["/etc/OpenCL/vendors"]).

%% The text of everything that names a library to the loader.
-spec registered(string()) -> binary().
registered(Folder) ->
    Files = [Text || File <- filelib:wildcard("*.icd", Folder),
                     {ok, Text} <- [file:read_file(filename:join(Folder, File))]],
    iolist_to_binary([unicode:characters_to_binary(os:getenv("OCL_ICD_FILENAMES", "")) | Files]).

%% Within a folder the shortest name is first, which is the link that outlives an upgrade.
-spec installed(string()) -> [string()].
installed(Library) ->
    [Path || Folder <- library_folders(), File <- filelib:wildcard(Library ++ ".so*", Folder),
             Path <- [filename:absname(File, filename:absname(Folder))], filelib:is_regular(Path)].

-spec library_folders() -> [string()].
library_folders() ->
    [Processor | _] = string:split(erlang:system_info(system_architecture), "-"),
    Patterns = [filename:join([Root, Lib, Vendor])
                || Root <- ["/usr", "/usr/local", "/usr/local/nvidia", "/opt/rocm*", "/opt/rocm*/opencl",
                            "/opt/amdgpu-pro"],
                   Lib <- ["lib/" ++ Processor ++ "-linux-*", "lib64", "lib"],
                   Vendor <- ["", "intel-opencl", "nvidia/current"]],
    string:lexemes(os:getenv("LD_LIBRARY_PATH", ""), ":") ++ lists:flatmap(fun filelib:wildcard/1, Patterns).

-spec explain(string(), string(), string(), string()) -> unicode:chardata().
explain(Driver, Path, Folder, File) ->
    [Driver, " is installed, but no .icd file in ", Folder, " names it, so the loader does not see it. ",
     "Run this, as root if need be, and restart the VM:\n",
     "  mkdir -p ", quoted(Folder), " && echo ", quoted(Path), " >", quoted(filename:join(Folder, File)), "\n",
     "Without root, add that file to a copy of the folder, and set OCL_ICD_VENDORS to the copy.",
     [" Mesa may also need RUSTICL_ENABLE set to your GPU's driver, such as radeonsi or iris."
      || File =:= "rusticl.icd"]].

%% As one word for a shell.
-spec quoted(string()) -> unicode:chardata().
quoted(Path) ->
    ["'", string:replace(Path, "'", "'\\''", all), "'"].
