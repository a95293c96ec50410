//! What a read or a write moves.

use crate::call::Call;
use crate::functions::Function::{self, *};
use crate::raw::{self, query};
use opencl_sys::CL_IMAGE_ELEMENT_SIZE;

impl Function {
    pub fn is_read(self) -> bool {
        matches!(self, clEnqueueReadBuffer | clEnqueueReadBufferRect | clEnqueueReadImage)
    }

    pub fn is_transfer(self) -> bool {
        self.is_read()
            || matches!(self, clEnqueueWriteBuffer | clEnqueueWriteBufferRect | clEnqueueWriteImage)
    }
}

pub struct Transfer {
    /// The address of the first byte on the host.
    pub host: usize,
    pub bytes: usize,
}

impl Transfer {
    /// For a call that the driver has accepted.
    pub fn of(call: &Call) -> Option<Self> {
        Some(match call.function {
            clEnqueueReadBuffer | clEnqueueWriteBuffer => Self { host: call[5], bytes: call[4] },
            clEnqueueReadImage | clEnqueueWriteImage => {
                Self { host: call[7], bytes: image_bytes(call[1], raw::read(call[4])) }
            }
            clEnqueueReadBufferRect | clEnqueueWriteBufferRect => {
                let [[x, y, z], [width, height, depth]]: [[usize; 3]; 2] = [call[4], call[5]].map(raw::read);
                let row = if call[8] == 0 { width } else { call[8] };
                let slice = if call[9] == 0 { row * height } else { call[9] };
                Self { host: call[10] + x + y * row + z * slice, bytes: width * height * depth }
            }
            _ => return None,
        })
    }
}

pub fn image_bytes(image: usize, region: [usize; 3]) -> usize {
    region.into_iter().fold(query(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE), usize::saturating_mul)
}
