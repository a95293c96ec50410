//! The kind of driver to imitate. A call keeps the settings that it began with.

use crate::functions::Function;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

#[derive(Clone, Default)]
pub struct Settings {
    pub blocked: BTreeSet<Function>,
    pub block_transfers: bool,
    pub depth: Option<usize>,
    pub callbacks: Callbacks,
    pub lazy_flush: bool,
    pub capacity: Option<Capacity>,
    pub separate_memory: bool,
    pub max_fill: Option<usize>,
    pub corrupt: bool,
    pub crashes: BTreeSet<Function>,
    pub platform_name: Option<String>,
    /// By the device's index. `None` stands for every other device.
    pub gpus: BTreeMap<Option<usize>, Gpu>,
    pub broken_devices: BTreeSet<usize>,
    pub broken_platforms: BTreeSet<usize>,
    pub version_1_1: bool,
    pub embedded: bool,
    pub no_argument_info: bool,
    pub bare_binaries: bool,
    pub max_group: Option<usize>,
    pub exact_division: Option<bool>,
}

#[derive(Clone, Copy, Default)]
pub enum Callbacks {
    #[default]
    Prompt,
    Late(Duration),
    Never,
}

#[derive(Clone, Copy)]
pub enum Capacity {
    Bytes(usize),
    WholeDevice,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gpu {
    Discrete,
    Integrated,
}
