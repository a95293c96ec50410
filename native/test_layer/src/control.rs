//! The control socket. Each line is a command, and is answered with one line.
//!
//! | Command | Effect |
//! |---|---|
//! | `delay FUNCTION MS` | sleeps in every call |
//! | `delay_first FUNCTION MS` | only in the first call for each object, such as a kernel's first launch |
//! | `fail FUNCTION CODE SKIP TIMES` | after `SKIP` calls, fails the next `TIMES` without calling the driver |
//! | `status CODE` | reports each command that completes as having failed with `CODE` |
//! | `spoil CODE` | does that to the next command alone |
//! | `jitter SEED MS` | holds one command in four up on the device, for a random time up to `MS` |
//! | `lock` | holds one lock across every call that does not wait for the device |
//! | `reset` | forgets all of the above, and the counts of calls |
//! | `calls` | answers `FUNCTION:THREAD=COUNT ...` |
//! | `live` | answers `KIND=COUNT ...` |

use crate::state::{Delay, Fault, STATE, State};
use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::time::Duration;

pub fn serve() {
    let Some(path) = std::env::var_os("OPENCL_TEST_LAYER_SOCKET") else { return };
    // A driver's helper process may load the layer too, and finds the socket taken.
    let Ok(listener) = UnixListener::bind(path) else { return };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                let answer = obey(&mut STATE.lock(), &line).unwrap_or_else(|| format!("error: {line}"));
                let _ = (&stream).write_all(format!("{answer}\n").as_bytes());
            }
        }
    });
}

fn obey(state: &mut State, line: &str) -> Option<String> {
    let known = |name: &str| crate::hooks::NAMES.contains(&name).then(|| name.to_string());
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [command @ ("delay" | "delay_first"), name, ms] => {
            let delayed = (command == "delay_first").then(HashSet::new);
            state
                .delays
                .insert(known(name)?, Delay { time: Duration::from_millis(ms.parse().ok()?), delayed });
        }
        ["fail", name, code, skip, times] => {
            let fault =
                Fault { code: code.parse().ok()?, skip: skip.parse().ok()?, times: times.parse().ok()? };
            state.faults.insert(known(name)?, fault);
        }
        ["status", code] => state.final_status = code.parse().ok()?,
        ["spoil", code] => state.spoil_next = Some(code.parse().ok()?),
        ["jitter", seed, ms] => {
            state.jitter = Some((seed.parse().ok()?, Duration::from_millis(ms.parse().ok()?)))
        }
        ["lock"] => state.one_lock = true,
        ["reset"] => *state = State { live: std::mem::take(&mut state.live), ..State::default() },
        ["calls"] => {
            return Some(
                state
                    .calls
                    .iter()
                    .map(|((name, thread), count)| format!("{name}:{thread}={count} "))
                    .collect(),
            );
        }
        ["live"] => {
            let mut kinds = BTreeMap::<_, u64>::new();
            state.live.keys().for_each(|(kind, _)| *kinds.entry(kind).or_default() += 1);
            return Some(kinds.iter().map(|(kind, count)| format!("{kind}={count} ")).collect());
        }
        _ => return None,
    }
    Some("ok".into())
}
