//! Platforms, devices, contexts and queues.

use super::prelude::*;
use lazy_static::lazy_static;
use opencl_core::device::platform::{self, Installed};
use opencl_core::device::{Partition, quirks};
use opencl_core::queue::Limits;
use opencl_core::runtime::blocking;
use parking_lot::Mutex;
use std::sync::OnceLock;

/// A platform, and its devices with whether each is the platform's default.
type Listing = (Shared, Vec<(Shared, bool)>);

static PLATFORMS: OnceLock<Vec<Listing>> = OnceLock::new();
lazy_static! {
    static ref CREATING_DEFAULT: Mutex<()> = Mutex::default();
}

pub fn platforms<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    let list = |Installed { platform, devices }: &Installed| {
        let platform = Handle::new(platform.clone(), None).permanent().share();
        let device = |device: &Arc<Device>| {
            (
                Handle::new(device.clone(), Some(platform.clone())).permanent().share(),
                device.is_platform_default,
            )
        };
        (platform.clone(), devices.iter().map(device).collect())
    };
    let installed = platform::installed()?;
    if PLATFORMS.get().is_none() {
        crate::vm::binary::pin_resource_type();
    }
    call.ok(PLATFORMS.get_or_init(|| installed.iter().map(list).collect()))
}

pub fn partition<'a>(call: &Call<'a>, [device, scheme]: [Term<'a>; 2]) -> Reply<'a> {
    let device = open::<Device>("device", device)?;
    let [how, detail] = decode::fields("the partition", scheme)?;
    let scheme = match decode::choice("the partition", how, names::PARTITIONS)? as isize {
        opencl_core::sys::CL_DEVICE_PARTITION_EQUALLY => Partition::Equally(decode::size("equally", detail)?),
        opencl_core::sys::CL_DEVICE_PARTITION_BY_COUNTS => {
            Partition::ByCounts(decode::list("by_counts", detail, |count| decode::size("by_counts", count))?)
        }
        _ => Partition::ByAffinity(decode::choice("by_affinity_domain", detail, names::AFFINITY_DOMAINS)?),
    };
    call.ok(device.partition(&scheme)?.into_iter().map(|part| device.child(part).share()).collect::<Vec<_>>())
}

pub fn device_clocks<'a>(call: &Call<'a>, [device]: [Term<'a>; 1]) -> Reply<'a> {
    let device = object::<Device>("device", device)?;
    let (on_device, on_host) = call.driver(Some(&device), || device.clocks())?;
    call.ok(encode::map(call.env, &[("device", &on_device), ("host", &on_host)]))
}

fn new_context(devices: &[Opened<Device>], pool_cap: Term, limit: Term) -> Result<(Arc<Context>, Handle)> {
    let pool_cap = decode::optional(pool_cap, |cap| decode::bytes("`pool_cap`", cap, 0))?;
    let limit =
        (atoms::infinity() != limit).then(|| decode::bytes("`memory_limit`", limit, 1)).transpose()?;
    let given: Vec<_> = devices.iter().map(|device| device.object.clone()).collect();
    let context = Context::new(&given, pool_cap, limit)?;
    let handle_of = |own| devices.iter().find(|device| Arc::ptr_eq(device, own)).map(Opened::handle);
    let handles = context.devices.iter().filter_map(handle_of).collect();
    Ok((context.clone(), Handle::new(context, None).on(handles)))
}

pub fn create_context<'a>(call: &Call<'a>, [devices, pool_cap, limit]: [Term<'a>; 3]) -> Reply<'a> {
    let devices: Vec<_> = decode::list("devices", devices, |device| open("devices", device))?;
    call.ok(new_context(&devices, pool_cap, limit)?.1.share())
}

pub fn create_queue<'a>(
    call: &Call<'a>,
    [context, device, properties, commands, bytes]: [Term<'a>; 5],
) -> Reply<'a> {
    let (context, device) = (open::<Context>("context", context)?, open::<Device>("device", device)?);
    let limit = |name, term, default| {
        decode::optional(term, |term| decode::count(name, term)).map(|limit| limit.unwrap_or(default))
    };
    let limits = Limits {
        commands: limit("`max_commands`", commands, Limits::default().commands)?,
        bytes: limit("`max_bytes`", bytes, Limits::default().bytes)?,
    };
    let queue = Queue::new(
        &context,
        &device,
        decode::bits("properties", properties, names::QUEUE_PROPERTIES)?,
        limits,
    )?;
    call.ok(context.child(queue).on(vec![device.handle()]).share())
}

/// Gives the device's default context and queue. They are created once, and again if the context is lost.
pub fn default_queue<'a>(call: &Call<'a>, [device, pool_cap, limit]: [Term<'a>; 3]) -> Reply<'a> {
    let device = open::<Device>("device", device)?;
    let owner = device.handle();
    let is_alive =
        |queue: &Shared| matches!(queue.object::<Queue>("queue"), Ok(Some(it)) if !it.context.is_lost());
    let create = || {
        blocking::check_may_block()?;
        let _alone = CREATING_DEFAULT.lock();
        if let Some(queue) = owner.last_attached().filter(is_alive) {
            return Ok(queue);
        }
        // The lost one goes first, so that its memory can be freed.
        owner.detach_last();
        let (context, handle) = new_context(std::slice::from_ref(&device), pool_cap, limit)?;
        let queue = Queue::new(&context, &device, 0, Limits::default())?;
        let queue =
            Handle::new(queue, Some(handle.permanent().share())).on(vec![owner.clone()]).permanent().share();
        owner.attach(queue.clone());
        Ok(queue)
    };
    let queue = owner.last_attached().filter(is_alive).map_or_else(create, Ok)?;
    call.ok((queue.relative(opencl_core::info::Form::Context), queue))
}

/// The names of the quirks that apply to a device.
pub fn quirks<'a>(call: &Call<'a>, [device]: [Term<'a>; 1]) -> Reply<'a> {
    let quirks = object::<Device>("device", device)?.quirks;
    let rows = quirks::TABLE.iter().filter(|row| quirks.has(row.quirk));
    call.ok(rows.map(|row| encode::name(call.env, row.name)).collect::<Vec<_>>())
}

/// Each row as `{Name, Drivers, AppliesToAll, Behaviour, Remedy}`.
pub fn quirk_table<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    let row = |row: &quirks::Row| {
        let drivers: Vec<_> = row.drivers.iter().map(|driver| driver.label).collect();
        (
            encode::name(call.env, row.name),
            drivers,
            row.scope == quirks::Scope::All,
            row.behaviour,
            row.remedy,
        )
    };
    call.give(quirks::TABLE.iter().map(row).collect::<Vec<_>>())
}
