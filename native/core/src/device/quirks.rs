//! The one table of what particular drivers do. docs/drivers.md repeats it, and a test compares the two.
//!
//! To add a quirk, add a row and test `device.quirks.has(..)` where it matters. Erlang and Elixir ask
//! `opencl_info:has_quirk/2`.

use std::ops::RangeInclusive;

/// Devices of one driver.
pub struct Driver {
    pub label: &'static str,
    platform: &'static str,
    /// Of the first number in the driver's version.
    versions: RangeInclusive<u32>,
    /// Given the device's name, and whether it is a CPU.
    has_device: fn(&str, bool) -> bool,
}

const ANY_VERSION: RangeInclusive<u32> = 0..=u32::MAX;

const POCL: Driver = Driver {
    label: "PoCL",
    platform: "Portable Computing Language",
    versions: ANY_VERSION,
    has_device: |_, _| true,
};
const POCL_3: Driver = Driver { label: "PoCL 3", versions: 3..=3, ..POCL };
const POCL_BEFORE_6: Driver = Driver { label: "PoCL before 6", versions: 0..=5, ..POCL };
const POCL_CPU: Driver = Driver { label: "PoCL on a CPU", has_device: |_, is_cpu| is_cpu, ..POCL };
/// The `basic` and `cpu-minimal` devices run kernels on the thread that flushes.
const POCL_THREADS: Driver = Driver {
    label: "PoCL 3 to 7 with its thread pool",
    versions: 3..=7,
    has_device: |name, _| {
        name.starts_with("pthread") || name.starts_with("cpu-") && !name.starts_with("cpu-minimal")
    },
    ..POCL
};
const INTEL_CPU: Driver =
    Driver { label: "Intel CPU", platform: "Intel", versions: ANY_VERSION, has_device: |_, is_cpu| is_cpu };
const INTEL_CPU_2026: Driver = Driver { label: "Intel CPU 2026", versions: 2026..=2026, ..INTEL_CPU };
const OCLGRIND: Driver = Driver { label: "Oclgrind", platform: "Oclgrind", ..POCL };
const RUSTICL: Driver = Driver { label: "Rusticl", platform: "rusticl", ..POCL };
const RUSTICL_CPU: Driver = Driver { label: "Rusticl on a CPU", has_device: |_, is_cpu| is_cpu, ..RUSTICL };
const NVIDIA: Driver = Driver { label: "NVIDIA", platform: "NVIDIA", ..POCL };

/// Which devices get the remedy.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those of the row's drivers.
    Listed,
    /// All, since it costs little and other drivers may do the same.
    All,
    /// Those of the row's drivers, unless a loader layer may have changed what they do.
    Unlayered,
}

pub struct Row {
    pub quirk: Quirk,
    pub name: &'static str,
    pub drivers: &'static [Driver],
    pub scope: Scope,
    pub behaviour: &'static str,
    pub remedy: &'static str,
}

macro_rules! quirks {
    ($($quirk:ident $name:literal, $scope:ident [$($driver:ident),+], $behaviour:literal, $remedy:literal;)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Quirk {
            $($quirk,)*
        }

        pub const TABLE: &[Row] = &[$(Row {
            quirk: Quirk::$quirk,
            name: $name,
            drivers: &[$($driver),+],
            scope: Scope::$scope,
            behaviour: $behaviour,
            remedy: $remedy,
        }),*];
    };
}

quirks! {
    NeverBlocks "never_blocks", Unlayered [POCL_THREADS, INTEL_CPU_2026],
        "no call waits behind a busy queue",
        "quick calls run on a normal scheduler";
    PromptCallbacks "prompt_callbacks", Unlayered [POCL_THREADS, INTEL_CPU_2026],
        "calls back as soon as a command ends",
        "a wait needs no polling";
    NotThreadSafe "not_thread_safe", Listed [OCLGRIND],
        "has no locks of its own",
        "one thread at a time calls any driver";
    WorksInWaits "works_in_waits", Listed [INTEL_CPU],
        "leaves a core idle unless a thread waits in the driver",
        "a thread of ours waits there";
    SlowFill "slow_fill", Listed [INTEL_CPU],
        "fills ten times as slowly as it copies",
        "a large fill copies its first part over the rest";
    FillSpeedByPattern "fill_speed_by_pattern", Listed [POCL_CPU],
        "fills quickest with a pattern of one byte, and then with a wide one",
        "the pattern is narrowed or repeated";
    BufferImageFillCrashes "buffer_image_fill_crashes", Listed [POCL_3],
        "crashes when it fills an image over a buffer",
        "error `unsupported`";
    BuiltInsNeedBuild "built_ins_need_build", Listed [POCL],
        "makes built-in kernels only from a program that was built",
        "`Program.built_in` builds it";
    FreesUsedSubDevices "frees_used_sub_devices", Listed [POCL],
        "frees a sub-device that its queues and events still point to, and then crashes",
        "sub-devices are never released, which costs about 1 KiB each";
    MiscountsLoadedKernels "miscounts_loaded_kernels", Listed [POCL_BEFORE_6],
        "aborts when launches of one kernel overlap with different sizes or offsets",
        "on Linux the faulty function is replaced in memory by one that does nothing, so compiled kernels \
         stay loaded until the VM exits";
    QuotedFoldersLost "quoted_folders_lost", Listed [POCL_3],
        "does not search a folder that is given to `-I` in quotes",
        "the quotes are dropped, and a folder with a space is reached by a temporary link";
    BinariesCompileKernels "binaries_compile_kernels", Listed [POCL],
        "compiles every kernel, and stops all others meanwhile, when it is asked for a program's binary",
        "the program cache is filled later, when the node is idle";
    VectorisesAcrossItems "vectorises_across_items", Listed [INTEL_CPU],
        "vectorises across work-items and not along a loop",
        "elementwise kernels take one element for each work-item";
    CarriedCopyCrashes "carried_copy_crashes", Listed [INTEL_CPU],
        "its compiler crashes on some loops that hand one variable to another, as Fibonacci's does",
        "Elixir kernels make that copy `volatile`; do the same in your own C";
    VectorMasksWrong "vector_masks_wrong", Listed [OCLGRIND],
        "negates the masks of a vectorised loop wrongly",
        "array kernels do not ask for their loops to be vectorised";
    ImitatesGpu "imitates_gpu", Listed [RUSTICL_CPU],
        "runs work-items in vector lanes, as a GPU does, and takes minutes to compile wide vectors",
        "arrays use the kernels for GPUs";
    FlushEndsTogether "flush_ends_together", Listed [RUSTICL],
        "completes all commands of one flush when the last ends",
        "each command is flushed";
    StatusQueryBlocks "status_query_blocks", Unlayered [RUSTICL],
        "holds an event's lock while its command runs, so a status query waits for the command",
        "every command gets a callback before its flush, and is asked only after that";
    StrayOptionsCrash "stray_options_crash", Listed [RUSTICL],
        "crashes on a build option of one character, as in `-D N`, or one that is not a flag",
        "each flag is joined to its value and quoted, and other words are refused";
    ImageCopyOffsetScaled "image_copy_offset_scaled", Listed [RUSTICL],
        "multiplies the offset of a copy from an image to a buffer by the pixel's size, and writes out of bounds",
        "such a copy goes through a scratch buffer";
    SubBufferImageMisplaced "sub_buffer_image_misplaced", Listed [RUSTICL],
        "ignores a sub-buffer's offset when it fills an image over it, or a kernel reads that",
        "error `unsupported`";
    CacheIgnoresHeaders "cache_ignores_headers", All [RUSTICL],
        "serves a program from its own cache after a header has changed",
        "a digest of the headers is added to the options";
    ZeroProductsFolded "zero_products_folded", All [RUSTICL],
        "compiles a constant zero times or over anything to zero, where NaN may be due",
        "a graph's zeros are passed as arguments";
    ByteChoiceCrashes "byte_choice_crashes", All [RUSTICL],
        "its compiler crashes on some choices between a `char` and a constant, such as `c > 1 ? c : 1`",
        "choose between `uchar`s in your own C; generated kernels do so, and extend signs by arithmetic";
    StructStoresLost "struct_stores_lost", All [RUSTICL],
        "loses all but the last struct that a function stores in a private array, through a pointer to it",
        "keep the fields in arrays of their own in your C; generated kernels do so";
    NoMapCount "no_map_count", All [RUSTICL],
        "always reports a map count of 0",
        "the binding counts";
    ProfilesWhenOff "profiles_when_off", All [RUSTICL],
        "gives times of 0 on a queue without profiling",
        "error `profiling_info_not_available`";
    RepeatedLinkHangs "repeated_link_hangs", All [RUSTICL],
        "hangs when it links one program twice",
        "refused first";
    LargeFillFails "large_fill_fails", All [NVIDIA],
        "is reported to fail fills of 2 GiB or more",
        "fills go in parts of 1 GiB";
    WaitsForLinker "waits_for_linker", All [POCL],
        "waits for its linker, which fails while SIGCHLD is ignored, as the VM leaves it",
        "SIGCHLD gets its default action before the first build";
    ReplacesSignalHandlers "replaces_signal_handlers", All [POCL],
        "installs LLVM's signal handlers",
        "the VM's are put back";
    LocalMemoryAborts "local_memory_aborts", All [POCL],
        "aborts on too much local memory",
        "checked first";
    SubBufferCopyCrashes "sub_buffer_copy_crashes", All [POCL_3],
        "crashes on some copies with sub-buffers",
        "the copy uses the whole buffer";
    FailedUserEventsCrash "failed_user_events_crash", All [POCL, INTEL_CPU],
        "loses commands or crashes when a user event fails",
        "such commands wait on the host";
    ExitInBuildCrashes "exit_in_build_crashes", All [INTEL_CPU],
        "crashes if the process exits during a build",
        "the exit skips the driver's destructors";
}

/// The quirks of one device.
#[derive(Clone, Copy)]
pub struct Quirks(u64);

impl Quirks {
    /// `OPENCL_QUIRKS` overrides the table, with words such as `+never_blocks` and `-slow_fill`.
    pub(super) fn of(platform: &str, device: &str, driver_version: &str, is_cpu: bool) -> Self {
        let is_layered = std::env::var_os("OPENCL_LAYERS").is_some_and(|layers| !layers.is_empty());
        let overrides = std::env::var("OPENCL_QUIRKS").unwrap_or_default();
        Self::listed(platform, device, driver_version, is_cpu, is_layered).overridden(&overrides)
    }

    fn listed(platform: &str, device: &str, driver_version: &str, is_cpu: bool, is_layered: bool) -> Self {
        let major = driver_version.split(|c: char| !c.is_ascii_digit()).next();
        let major = major.and_then(|digits| digits.parse().ok()).unwrap_or(0);
        let is_this = |driver: &Driver| {
            platform.starts_with(driver.platform)
                && driver.versions.contains(&major)
                && (driver.has_device)(device, is_cpu)
        };
        let applies = |row: &&Row| match row.scope {
            Scope::All => true,
            Scope::Unlayered if is_layered => false,
            _ => row.drivers.iter().any(is_this),
        };
        Self(TABLE.iter().filter(applies).map(|row| 1 << row.quirk as u32).sum())
    }

    fn overridden(mut self, words: &str) -> Self {
        for word in words.split([' ', ',']).filter(|word| !word.is_empty()) {
            let name = word.trim_start_matches(['+', '-']);
            match TABLE.iter().find(|row| row.name == name && row.scope != Scope::All) {
                Some(row) if word.starts_with('-') => self.0 &= !(1 << row.quirk as u32),
                Some(row) => self.0 |= 1 << row.quirk as u32,
                None => eprintln!("OPENCL_QUIRKS: {name:?} is not a quirk that can be switched"),
            }
        }
        self
    }

    pub fn has(self, quirk: Quirk) -> bool {
        self.0 & (1 << quirk as u32) != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_device_and_version_is_trusted_not_to_block() {
        let pocl = "Portable Computing Language";
        for (platform, device, version, is_cpu, is_layered, expected) in [
            (pocl, "pthread-haswell", "3.1+debian", true, false, true),
            (pocl, "cpu-znver3", "7.1", true, false, true),
            (pocl, "cpu-znver3", "7.1", true, true, false),
            (pocl, "cpu-znver3", "8.0", true, false, false),
            (pocl, "cpu-minimal-znver3", "7.1", true, false, false),
            (pocl, "NVIDIA H100", "7.1", false, false, false),
            ("Intel(R) OpenCL", "Xeon", "2026.20.1.0.12_160000", true, false, true),
            ("Intel(R) OpenCL Graphics", "Arc", "2026.1", false, false, false),
            ("NVIDIA CUDA", "H100", "550.54", false, false, false),
            ("", "", "", true, false, false),
        ] {
            let quirks = Quirks::listed(platform, device, version, is_cpu, is_layered);
            assert_eq!(quirks.has(Quirk::NeverBlocks), expected, "{platform} {device} {version}");
        }
    }

    #[test]
    fn the_environment_switches_quirks() {
        let intel = Quirks::listed("Intel(R) OpenCL", "Xeon", "2024.1", true, false);
        let changed = intel.overridden("+never_blocks, -slow_fill");
        let seen = |quirks: Quirks| {
            [Quirk::NeverBlocks, Quirk::SlowFill, Quirk::WorksInWaits].map(|it| quirks.has(it))
        };
        assert_eq!([seen(intel), seen(changed)], [[false, true, true], [true, false, true]]);
    }
}
