//! Keeps the host's signal handling and a driver's needs from breaking each other.

#[cfg(unix)]
mod unix {
    use libc::{c_int, sigaction};
    use std::ptr::{null, null_mut};

    /// The signals by which a host is told things, unlike the faults that a driver may need.
    const HOST_SIGNALS: [c_int; 9] = [
        libc::SIGHUP,
        libc::SIGINT,
        libc::SIGQUIT,
        libc::SIGTERM,
        libc::SIGUSR1,
        libc::SIGUSR2,
        libc::SIGPIPE,
        libc::SIGXCPU,
        libc::SIGXFSZ,
    ];

    fn action(signal: c_int) -> sigaction {
        // SAFETY: all zeros is a valid `sigaction`, and this call only reads.
        unsafe {
            let mut current = std::mem::zeroed();
            sigaction(signal, null(), &raw mut current);
            current
        }
    }

    /// PoCL waits for the linker that it spawns, which fails while SIGCHLD is ignored, as the BEAM
    /// leaves it. A handler that the user installed is kept.
    pub fn allow_waiting_for_children() {
        if action(libc::SIGCHLD).sa_sigaction == libc::SIG_IGN {
            // SAFETY: the default disposition runs no code.
            unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
        }
    }

    /// Drivers built on LLVM install its handlers over the host's when they start.
    pub fn keeping_signals<T>(start_driver: impl FnOnce() -> T) -> T {
        let before = HOST_SIGNALS.map(|signal| (signal, action(signal)));
        let result = start_driver();
        for (signal, action) in before {
            // SAFETY: this puts back what was there.
            unsafe { sigaction(signal, &raw const action, null_mut()) };
        }
        result
    }
}

#[cfg(unix)]
pub use unix::*;

#[cfg(not(unix))]
pub fn allow_waiting_for_children() {}

#[cfg(not(unix))]
pub fn keeping_signals<T>(start_driver: impl FnOnce() -> T) -> T {
    start_driver()
}
