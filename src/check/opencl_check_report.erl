%% @private
%% The text of the check's report. It describes the system without loading a driver.
-module(opencl_check_report).

-export([system/0, line/3, error/1]).

-compile({no_auto_import, [error/1]}).

%% The prefixes of the variables that steer the binding, the loader and the open drivers.
-define(VARIABLES, ["OPENCL_", "OCL_ICD_", "POCL_", "RUSTICL_"]).

-spec system() -> unicode:chardata().
system() ->
    Settings = opencl_config:all(),
    Versions = [[atom_to_list(Name), " ", Version] || Name <- [cl, elixir],
                                                      {ok, Version} <- [application:get_key(Name, vsn)]],
    Otp = ["OTP ", erlang:system_info(otp_release), " (erts ", erlang:system_info(version), ")"],
    Rows = [{"software", lists:join(", ", Versions ++ [Otp])}, {"system", operating_system()}] ++
           [{"setting", io_lib:format("~tw: ~0tp", [Key, Value])} || {Key, Value} <- Settings] ++
           [{"variable", [Name, "=", Value]} || {Name, Value} <- lists:sort(os:env()),
                                                lists:any(fun(Prefix) -> lists:prefix(Prefix, Name) end, ?VARIABLES)],
    ["OpenCL check\n" | [["  ", string:pad(Label, 15), Text, "\n"] || {Label, Text} <- Rows]].

-spec operating_system() -> unicode:chardata().
operating_system() ->
    Version = case os:version() of
        {Major, Minor, Release} -> io_lib:format("~b.~b.~b", [Major, Minor, Release]);
        Text -> Text
    end,
    Distribution = [[Name, ", "] || {ok, Release} <- [file:read_file("/etc/os-release")],
                                    <<"PRETTY_NAME=", Quoted/binary>> <- binary:split(Release, <<"\n">>, [global]),
                                    Name <- [string:trim(Quoted, both, "\"")]],
    [Distribution, atom_to_list(element(2, os:type())), " ", Version, ", ", erlang:system_info(system_architecture)].

-spec line(atom(), passed | skipped | failed | hung, unicode:chardata()) -> unicode:chardata().
line(Name, Verdict, Detail) ->
    Word = map_get(Verdict, #{passed => "ok", skipped => "skipped", failed => "FAILED", hung => "HUNG"}),
    Indented = string:replace(string:trim(Detail), "\n", ["\n", lists:duplicate(11, $\s)], all),
    Title = [string:pad(atom_to_list(Name), 15), " "],
    [string:trim(["  ", string:pad(Word, 9), Title, Indented], trailing), "\n"].

-spec error(opencl:error()) -> unicode:chardata().
error(#{reason := Reason, message := Message} = Error) ->
    Origin = [atom_to_list(Reason)] ++ [integer_to_list(Code) || #{code := Code} <- [Error]] ++
             [atom_to_list(Call) || #{call := Call} <- [Error]],
    [Message, " (", lists:join(", ", Origin), ")",
     [["\n", Log] || #{log := Log} <- [Error], string:find(Message, string:trim(Log)) =:= nomatch]].
