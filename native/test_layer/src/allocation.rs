//! Device memory that is allocated at its first use, so that a lack of it fails a command.

use crate::call::Call;
use crate::functions::Function::*;
use crate::memory::{self, Memory};
use crate::raw::query;
use crate::settings::Capacity;
use opencl_sys::{CL_DEVICE_GLOBAL_MEM_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_QUEUE_DEVICE};
use parking_lot::Mutex;

/// Counted even with no limit, so that one set later finds the memory that is in use.
static CHARGED: Mutex<usize> = Mutex::new(0);

/// The bytes of one memory object, which are given back when it goes.
pub struct Charge(usize);

impl Drop for Charge {
    fn drop(&mut self) {
        *CHARGED.lock() -= self.0;
    }
}

pub fn stage(call: Call) -> usize {
    if charge(&call) { call.proceed() } else { call.fail(CL_MEM_OBJECT_ALLOCATION_FAILURE) }
}

/// Charges for all that the command is the first to use, or for none of it.
fn charge(call: &Call) -> bool {
    let is_new = |root: &&Memory| !root.is_pinned() && root.charge.get().is_none();
    let used = memory::used_by(call);
    let mut roots: Vec<_> = used.iter().map(|memory| memory.root()).filter(is_new).collect();
    if roots.is_empty() {
        return true;
    }
    roots.sort_by_key(|&root| std::ptr::from_ref(root));
    roots.dedup_by_key(|root| std::ptr::from_ref(*root));
    let capacity = match call.settings.capacity {
        None => usize::MAX,
        Some(Capacity::Bytes(bytes)) => bytes,
        Some(Capacity::WholeDevice) => {
            let device = query(clGetCommandQueueInfo, call[0], CL_QUEUE_DEVICE);
            query(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE)
        }
    };
    let mut charged = CHARGED.lock();
    // Another thread may have come first.
    roots.retain(is_new);
    let total = *charged + roots.iter().map(|root| root.size).sum::<usize>();
    if total > capacity {
        return false;
    }
    *charged = total;
    roots.iter().for_each(|root| _ = root.charge.get_or_init(|| Charge(root.size)));
    true
}
