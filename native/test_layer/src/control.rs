//! The commands. `OPENCL_TEST_LAYER` gives some at load time, separated by semicolons. On the
//! control socket each line is a command, and is answered with one line. `Support.Layer` documents
//! each in full.
//!
//! | Command | Effect |
//! |---|---|
//! | `delay FUNCTION MS` | sleeps in every call |
//! | `delay_first FUNCTION MS` | only in the first call for each object, such as a kernel's first launch |
//! | `fail FUNCTION CODE SKIP TIMES` | after `SKIP` calls, fails the next `TIMES` without calling the driver |
//! | `crash FUNCTION` | aborts the process in that call |
//! | `status CODE` | reports each command that completes as having failed with `CODE` |
//! | `spoil CODE` | does that to the next command alone |
//! | `jitter SEED MS` | holds one command in four up on the device, for a random time up to `MS` |
//! | `lock` | holds one lock across every call that does not wait for the device |
//! | `block FUNCTION`, `block_transfers`, `depth N` | see [`crate::blocking`] |
//! | `callbacks late MS`, `callbacks never` | see [`crate::callbacks`] |
//! | `lazy_flush` | see [`crate::lazy_flush`] |
//! | `fault silent\|sticky CODE [SKIP]` | see [`crate::fault`] |
//! | `late_allocation BYTES\|device` | see [`crate::allocation`] |
//! | `separate_memory`, `max_fill BYTES` | see [`crate::separate_memory`] |
//! | `corrupt` | see [`crate::corruption`] |
//! | `platform_name TEXT`, `device INDEX\|all gpu\|integrated`, `embedded` | see [`crate::identity`] |
//! | `broken_device INDEX`, `broken_platform INDEX` | the same |
//! | `version 1.1` | see [`crate::version`] |
//! | `no_argument_info`, `bare_binaries`, `max_group N`, `exact_division on\|off` | see [`crate::compiler`] |
//! | `discrete` | the commands in [`DISCRETE`] |
//! | `reset` | goes back to the commands given at load time, and forgets the counts |
//! | `calls` | answers `FUNCTION:THREAD=COUNT ...` |
//! | `live` | answers `KIND=COUNT ...` |
//! | `traffic` | answers `NAME=COUNT ...`: see [`crate::traffic`] |
//! | `options` | answers the options of the latest `clBuildProgram` |

use crate::functions::Function;
use crate::settings::{Callbacks, Capacity, Gpu, Settings};
use crate::state::{Delay, Failure, STATE, State};
use crate::{compiler, fault, traffic};
use lazy_static::lazy_static;
use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::time::Duration;

const DISCRETE: &str = "device all gpu; separate_memory; \
    block_transfers; depth 1024; callbacks late 20; lazy_flush; bare_binaries; late_allocation device";

lazy_static! {
    static ref AT_LOAD: String = std::env::var("OPENCL_TEST_LAYER").unwrap_or_default();
}

pub fn start() {
    if obey_all(&mut STATE.lock(), &AT_LOAD).is_none() {
        // To carry on would let tests pass without the behaviour that they asked for.
        eprintln!("OPENCL_TEST_LAYER has a command that is not understood: {}", *AT_LOAD);
        // SAFETY: it takes any status, and runs none of the half-loaded drivers' destructors.
        unsafe { libc::_exit(2) }
    }
    serve();
}

fn serve() {
    let Some(path) = std::env::var_os("OPENCL_TEST_LAYER_SOCKET") else { return };
    // A driver's helper process may load the layer too, and finds the socket taken.
    let Ok(listener) = UnixListener::bind(path) else { return };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                let answer = answer(line.trim()).unwrap_or_else(|| format!("error: {line}"));
                let _ = (&stream).write_all(format!("{answer}\n").as_bytes());
            }
        }
    });
}

fn answer(line: &str) -> Option<String> {
    let state = &mut *STATE.lock();
    Some(match line {
        "calls" => {
            let calls = state.calls.iter();
            calls.map(|((function, thread), count)| format!("{function:?}:{thread}={count} ")).collect()
        }
        "live" => {
            let mut kinds = BTreeMap::<_, u64>::new();
            state.live.keys().for_each(|(kind, _)| *kinds.entry(kind).or_default() += 1);
            kinds.iter().map(|(kind, count)| format!("{kind}={count} ")).collect()
        }
        "traffic" => traffic::report(),
        "options" => compiler::latest_options().replace('\n', " "),
        "reset" => {
            *state = State { live: std::mem::take(&mut state.live), ..State::default() };
            fault::reset();
            traffic::reset();
            compiler::reset();
            obey_all(state, &AT_LOAD).map(|()| "ok".into())?
        }
        _ => obey(state, line).map(|()| "ok".into())?,
    })
}

fn obey_all(state: &mut State, lines: &str) -> Option<()> {
    lines.split(';').map(str::trim).filter(|line| !line.is_empty()).try_for_each(|line| obey(state, line))
}

fn milliseconds(text: &str) -> Option<Duration> {
    text.parse().ok().map(Duration::from_millis)
}

fn obey(state: &mut State, line: &str) -> Option<()> {
    let words: Vec<_> = line.split_whitespace().collect();
    match words[..] {
        [command @ ("delay" | "delay_first"), name, ms] => {
            let delayed = (command == "delay_first").then(HashSet::new);
            state.delays.insert(Function::named(name)?, Delay { time: milliseconds(ms)?, delayed });
        }
        ["fail", name, code, skip, times] => {
            let failure =
                Failure { code: code.parse().ok()?, skip: skip.parse().ok()?, times: times.parse().ok()? };
            state.failures.insert(Function::named(name)?, failure);
        }
        ["status", code] => state.final_status = code.parse().ok()?,
        ["spoil", code] => state.spoil_next = Some(code.parse().ok()?),
        ["jitter", seed, ms] => state.jitter = Some((seed.parse().ok()?, milliseconds(ms)?)),
        ["lock"] => state.one_lock = true,
        ["fault", mode @ ("silent" | "sticky"), code, ref skip @ ..] if skip.len() <= 1 => {
            let code = code.parse().ok().filter(|&code| code < 0)?;
            fault::arm(mode == "sticky", code, skip.first().unwrap_or(&"0").parse().ok()?);
        }
        ["discrete"] => obey_all(state, DISCRETE)?,
        _ => set(Arc::make_mut(&mut state.settings), &words)?,
    }
    Some(())
}

fn set(settings: &mut Settings, words: &[&str]) -> Option<()> {
    let positive = |text: &str| text.parse::<usize>().ok().filter(|&number| number > 0);
    match *words {
        ["block", name] => _ = settings.blocked.insert(Function::named(name)?),
        ["block_transfers"] => settings.block_transfers = true,
        ["depth", count] => settings.depth = Some(positive(count)?),
        ["callbacks", "late", ms] => settings.callbacks = Callbacks::Late(milliseconds(ms)?),
        ["callbacks", "never"] => settings.callbacks = Callbacks::Never,
        ["lazy_flush"] => settings.lazy_flush = true,
        ["late_allocation", "device"] => settings.capacity = Some(Capacity::WholeDevice),
        ["late_allocation", bytes] => settings.capacity = Some(Capacity::Bytes(bytes.parse().ok()?)),
        ["separate_memory"] => {
            settings.separate_memory = true;
            settings.max_fill.get_or_insert(1 << 31);
        }
        ["max_fill", bytes] => settings.max_fill = Some(positive(bytes)?),
        ["corrupt"] => settings.corrupt = true,
        ["crash", name] => _ = settings.crashes.insert(Function::named(name)?),
        ["platform_name", _, ..] => settings.platform_name = Some(words[1..].join(" ")),
        ["device", index, kind @ ("gpu" | "integrated")] => {
            let index = if index == "all" { None } else { Some(index.parse().ok()?) };
            settings.gpus.insert(index, if kind == "gpu" { Gpu::Discrete } else { Gpu::Integrated });
        }
        ["broken_device", index] => _ = settings.broken_devices.insert(index.parse().ok()?),
        ["broken_platform", index] => _ = settings.broken_platforms.insert(index.parse().ok()?),
        ["version", "1.1"] => {
            settings.version_1_1 = true;
            // The flag and the option came with 1.2.
            settings.exact_division = Some(false);
        }
        ["embedded"] => settings.embedded = true,
        ["bare_binaries"] => settings.bare_binaries = true,
        ["no_argument_info"] => settings.no_argument_info = true,
        ["max_group", size] => settings.max_group = Some(positive(size)?),
        ["exact_division", switch @ ("on" | "off")] => settings.exact_division = Some(switch == "on"),
        _ => return None,
    }
    Some(())
}
