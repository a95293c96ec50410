//! Switches off a faulty function of PoCL before version 6.
//!
//! PoCL counts the launches that use each loaded variant of a kernel, and at the end of one may lower the count of
//! another variant. It aborts when that is zero already, which takes only a few queues that launch one kernel over
//! different sizes. Avoiding that through OpenCL would mean running one kernel at a time in the whole process. The
//! counts only say what may be unloaded, so without the function every kernel stays loaded, and nothing else changes.

/// Call it after the devices have been listed, which loads their libraries, and before any launch.
#[cfg(target_os = "linux")]
pub fn keep_kernels_loaded() {
    use plt_rs::DynamicLibrary;
    use std::ffi::c_void;

    extern "C" fn do_nothing(_: *mut c_void) {}

    let libraries = plt_rs::collect_modules().into_iter().filter(|it| it.name().contains("libpocl-devices-"));
    for library in libraries.filter_map(|library| DynamicLibrary::initialize(library).ok()) {
        let Some(import) = library.try_find_function("pocl_release_dlhandle_cache") else { continue };
        let slot = library.base_addr() + import.r_offset as usize;
        // SAFETY: `slot` is where this library keeps the address of an imported function of one pointer and no
        // result. Its page holds only data, and PoCL does not unload a device's library while that is listed.
        unsafe {
            let page_size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            // The page stays writable, since a library that binds lazily writes to it too.
            let page = (slot - slot % page_size) as *mut c_void;
            if libc::mprotect(page, page_size, libc::PROT_READ | libc::PROT_WRITE) == 0 {
                (slot as *mut extern "C" fn(*mut c_void)).write_volatile(do_nothing);
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn keep_kernels_loaded() {}
