//! Lets a driver share the process with a host that has its own ideas about signals and exit.

/// PoCL waits for the linker that it spawns, which fails while SIGCHLD is ignored, as the BEAM
/// leaves it. A handler that the user installed is kept.
#[cfg(unix)]
pub(crate) fn allow_waiting_for_children() {
    // SAFETY: all zeros is a valid `sigaction`, and the default disposition runs no code.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGCHLD, std::ptr::null(), &mut current);
        if current.sa_sigaction == libc::SIG_IGN {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        }
    }
}

#[cfg(not(unix))]
pub(crate) fn allow_waiting_for_children() {}
