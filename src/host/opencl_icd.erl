%% @private
%% Explains drivers that the OpenCL loader does not list. It opens only the libraries that an .icd file names, and
%% says nothing of those that fail. Containers often have a GPU's library without that file, or the file alone.
-module(opencl_icd).

-export([explain_unlisted/1]).

%% The driver, its library, the usual name of its .icd file, and a pattern for its platform's name.
-define(DRIVERS, [
    {"NVIDIA's OpenCL driver", "libnvidia-opencl", "nvidia.icd", "^NVIDIA"},
    {"AMD's OpenCL driver", "libamdocl64", "amdocl64.icd", "^AMD"},
    {"Intel's OpenCL driver for GPUs", "libigdrcl", "intel.icd", "^Intel.*Graphics"},
    {"Mesa's OpenCL driver", "libRusticlOpenCL", "rusticl.icd", "^rusticl"}
]).

%% A paragraph with the remedy for each such driver. `Platforms' are the names of those that the loader did find.
-spec explain_unlisted([binary()]) -> [unicode:chardata()].
explain_unlisted(Platforms) ->
    Folder = vendors_folder(),
    %% A variable that names one driver, and not a folder, leaves the others out on purpose.
    case filelib:is_regular(Folder) orelse re:run(Folder, "\\.(icd|so[.0-9]*)$", [unicode]) =/= nomatch of
        true ->
            [];
        false ->
            Files = icd_files(Folder),
            Named = [os:getenv("OCL_ICD_FILENAMES", "") | [Name || {_, Name} <- Files]],
            Absent = [Driver || {_, _, _, Platform} = Driver <- ?DRIVERS,
                                not lists:any(fun(Name) -> re:run(Name, Platform) =/= nomatch end, Platforms)],
            [explain_unregistered(Driver, Path, Folder, File)
             || {Driver, Library, File, _} <- Absent, not names(Named, Library),
                Path <- lists:sublist(installed(Library), 1)]
            ++ [explain_unloaded(File, Name)
                || {File, Name} <- Files,
                   Platforms =:= [] orelse lists:any(fun({_, Library, _, _}) -> names([Name], Library) end, Absent)]
    end.

-spec names([string()], string()) -> boolean().
names(Names, Library) ->
    lists:any(fun(Name) -> string:find(Name, Library) =/= nomatch end, Names).

-spec vendors_folder() -> string().
vendors_folder() ->
    hd([Folder || Variable <- ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"], [_ | _] = Folder <- [os:getenv(Variable)]]
       ++ ["/etc/OpenCL/vendors"]).

%% Each readable .icd file, with the library that it names.
-spec icd_files(string()) -> [{string(), string()}].
icd_files(Folder) ->
    [{Path, string:trim(unicode:characters_to_list(opencl_message:plain(Text)))}
     || File <- filelib:wildcard("*.icd", Folder), Path <- [filename:join(Folder, File)],
        {ok, Text} <- [file:read_file(Path)]].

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

-spec explain_unloaded(string(), string()) -> unicode:chardata().
explain_unloaded(File, Library) ->
    [File, " names the driver ", quoted(Library), ", which gave no platform. Either that library or one that it ",
     "needs is missing, or it cannot reach its device. A container must be given the GPU, as with docker run's ",
     "--gpus or --device."].

-spec explain_unregistered(string(), string(), string(), string()) -> unicode:chardata().
explain_unregistered(Driver, Path, Folder, File) ->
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
