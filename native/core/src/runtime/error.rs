//! The one error type.

use crate::Message;
use crate::sys::*;
use opencl3::error_codes::error_text;
use std::borrow::Cow;
use std::mem::take;

pub type Result<T> = std::result::Result<T, Error>;

/// Only `Failed` reaches users. The others mean that nothing happened and the call can be repeated.
#[derive(Clone, Debug)]
pub enum Error {
    /// The call may be slow and this thread must not block: repeat it on another.
    WouldBlock,
    /// The queue has too much in flight: repeat the call a little later.
    QueueBusy,
    /// Memory has grown past the watermark: collect garbage, then repeat the call.
    MemoryPressure,
    Failed(Box<Failure>),
}

/// A command was accepted and then did not complete.
pub(crate) const COMMAND_FAILED: &str = "command_failed";
/// The same for a task of a flow, or for one that it depends on.
pub(crate) const TASK_FAILED: &str = "task_failed";
/// The context is unusable since a fault on one of its devices.
pub(crate) const DEVICE_LOST: &str = "device_lost";

#[derive(Clone, Debug)]
pub struct Failure {
    pub reason: Cow<'static, str>,
    /// The code that the driver gave, or that OpenCL specifies for a mistake caught before it.
    pub code: Option<i32>,
    pub call: Option<&'static str>,
    pub message: Message,
    pub log: Option<String>,
}

impl Error {
    pub fn new(reason: impl Into<Cow<'static, str>>, message: impl Into<Message>) -> Self {
        Self::Failed(Box::new(Failure {
            reason: reason.into(),
            code: None,
            call: None,
            message: message.into(),
            log: None,
        }))
    }

    /// Bad input for which OpenCL has no code.
    pub fn argument(message: impl Into<Message>) -> Self {
        Self::new("invalid_argument", message)
    }

    /// Bad input that OpenCL calls `code`.
    pub fn invalid(code: i32, message: impl Into<Message>) -> Self {
        Self::argument(message).with_code(code)
    }

    pub fn driver(call: &'static str, code: i32) -> Self {
        let name = code_name(code);
        let message = format!("{call} failed with {name} ({code}): {}", advice(code));
        let error = Self::new(name, message).with_code(code).edit(|failure| failure.call = Some(call));
        match code {
            CL_PROFILING_INFO_NOT_AVAILABLE => {
                error.advising("see `opencl_queue:new(Device, #{profiling => true})`")
            }
            _ => error,
        }
    }

    pub fn with_code(self, code: i32) -> Self {
        self.edit(|failure| failure.code = Some(code))
    }

    pub fn because(self, reason: impl Into<Cow<'static, str>>) -> Self {
        self.edit(|failure| failure.reason = reason.into())
    }

    pub fn with_log(self, log: String) -> Self {
        self.edit(|failure| {
            if !log.trim().is_empty() {
                failure.message = take(&mut failure.message).then("\n").then(log.trim_end());
            }
            failure.log = Some(log);
        })
    }

    /// Puts what the message is about in front of it.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        self.edit(|failure| {
            failure.message = Message::from(format!("{subject}: ")).then(take(&mut failure.message))
        })
    }

    /// Says what to do, in words that `Message::marked` takes.
    pub fn advising(self, advice: &str) -> Self {
        self.edit(|failure| {
            failure.message = take(&mut failure.message).then("; ").then(Message::marked(advice))
        })
    }

    pub fn has_reason(&self, reason: &str) -> bool {
        matches!(self, Self::Failed(failure) if failure.reason == reason)
    }

    /// Whether this is a failure, and not a request to repeat the call.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_))
    }

    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Failed(failure) => failure.code,
            _ => None,
        }
    }

    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Failure)) -> Self {
        if let Self::Failed(failure) = &mut self {
            change(failure);
        }
        self
    }
}

/// `invalid_value` for `CL_INVALID_VALUE`, and `unknown` for a code that no header names.
pub fn code_name(code: i32) -> String {
    error_text(code).strip_prefix("CL_").map_or_else(|| "unknown".into(), str::to_ascii_lowercase)
}

fn advice(code: i32) -> &'static str {
    match code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY => {
            "the driver is out of memory or resources; release buffers or ask for less"
        }
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE => "the source does not compile",
        CL_LINK_PROGRAM_FAILURE => "the programs do not link",
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS | CL_INVALID_LINKER_OPTIONS => {
            "the compiler does not accept these options"
        }
        CL_INVALID_BINARY => "the binary is not for this device and driver; build from source",
        // Intel's runtime also says this of a program without kernels.
        CL_INVALID_PROGRAM_EXECUTABLE => {
            "the program is not built for this device, or declares nothing as \"kernel void\""
        }
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
            "the group size must divide the global size and fit the kernel's and device's limits"
        }
        CL_PROFILING_INFO_NOT_AVAILABLE => {
            "profiling needs a finished command on a queue created with profiling"
        }
        CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => {
            "choose one of the context's supported image formats"
        }
        CL_IMAGE_FORMAT_MISMATCH => "both images must have the same format",
        CL_MEM_COPY_OVERLAP => "the source and destination overlap",
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => "a command that this one waits for failed",
        CL_DEVICE_PARTITION_FAILED | CL_INVALID_DEVICE_PARTITION_COUNT => {
            "the device cannot be split that way"
        }
        CL_INVALID_OPERATION => "the object's state or flags do not allow this",
        _ => "the driver refused the call; the OpenCL specification lists the causes",
    }
}
