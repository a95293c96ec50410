//! One call on its way through the stages to the driver.

use crate::functions::{Function, Function::*, Role::*};
use crate::raw::{self, Event};
use crate::settings::Settings;
use crate::state::STATE;
use opencl_sys::CL_INVALID_VALUE;
use std::ops::{Deref, DerefMut};

/// Returns the call's result, which it usually gets from [`Call::proceed`].
pub type Stage = fn(Call) -> usize;

const MOST_ARGUMENTS: usize = 14;

/// Indexing gives the arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub function: Function,
    pub settings: &'a Settings,
    /// Whether this releases the application's last reference to its object.
    pub last_release: bool,
    /// The type of the command that this one stands in for.
    pub command_type: Option<u32>,
    words: [usize; MOST_ARGUMENTS],
    count: usize,
    stages: &'static [Stage],
}

pub fn enter(function: Function, arguments: &[usize]) -> usize {
    let settings = &STATE.lock().settings.clone();
    let (words, stages) = ([0; MOST_ARGUMENTS], crate::STAGES);
    let blank = Call { function, settings, last_release: false, command_type: None, words, count: 0, stages };
    blank.instead(function, arguments).proceed()
}

impl Call<'_> {
    /// Hands the call to the next stage.
    pub fn proceed(&self) -> usize {
        match self.stages {
            [next, stages @ ..] => next(Call { stages, ..*self }),
            [] => self.function.call(self),
        }
    }

    /// Proceeds with a command, and keeps its event even if the application asks for none.
    pub fn proceed_with_event(&self) -> (usize, Option<Event>) {
        let Some(index) = self.event_index() else { return (self.proceed(), None) };
        let (mut call, mut own) = (*self, 0usize);
        let keep = if call[index] == 0 {
            call[index] = &raw mut own as usize;
            Event
        } else {
            Event::retain
        };
        let result = call.proceed();
        (result, self.succeeded(result).then(|| keep(raw::read(call[index]))))
    }

    /// Another call, from the same stage.
    pub fn instead(&self, function: Function, arguments: &[usize]) -> Self {
        let mut words = [0; MOST_ARGUMENTS];
        words[..arguments.len()].copy_from_slice(arguments);
        Call { function, words, count: arguments.len(), last_release: false, command_type: None, ..*self }
    }

    /// Another command with this one's wait list and event, which says that it is a `command_type`.
    pub fn stand_in(&self, command_type: u32, function: Function, first: &[usize]) -> Self {
        let list = self.wait_list_index().expect("a command with a wait list");
        let call = self.instead(function, &[first, &self[list..list + 3]].concat());
        Call { command_type: Some(command_type), ..call }
    }

    /// The argument at this distance from the end: 1 is the last.
    pub fn back(&self, distance: usize) -> usize {
        self[self.count - distance]
    }

    pub fn fail(&self, code: i32) -> usize {
        match self.function.role() {
            Creates(_) | Maps => {
                raw::write(self.back(1), code);
                0
            }
            AllocatesSvm => 0,
            _ => code as usize,
        }
    }

    pub fn succeeded(&self, result: usize) -> bool {
        matches!(self.function.role(), Creates(_) | Maps | AllocatesSvm) == (result != 0)
    }

    pub fn is_command(&self) -> bool {
        matches!(self.function.role(), Enqueues | Orders | Maps)
    }

    pub fn is_launch(&self) -> bool {
        matches!(self.function, clEnqueueNDRangeKernel | clEnqueueTask)
    }

    /// Whether this is a command that the application asked to wait for.
    pub fn is_blocking(&self) -> bool {
        match self.function {
            clEnqueueSVMMap | clEnqueueSVMMemcpy => self[1] != 0,
            function => (function.role() == Maps || function.is_transfer()) && self[2] != 0,
        }
    }

    pub fn queue(&self) -> Option<usize> {
        (self.is_command() || matches!(self.function, clFlush | clFinish)).then(|| self[0])
    }

    fn event_index(&self) -> Option<usize> {
        match self.function.role() {
            Enqueues => Some(self.count - 1),
            Maps => Some(self.count - 2),
            _ => None,
        }
    }

    /// The event of a command that has been enqueued, if one was asked for.
    pub fn event(&self) -> Option<usize> {
        Some(raw::read(self[self.event_index()?])).filter(|&event| event != 0)
    }

    /// Where the length of the wait list is. The list follows it.
    pub fn wait_list_index(&self) -> Option<usize> {
        self.event_index()?.checked_sub(2)
    }

    /// What a `clGet*Info` asks for.
    pub fn key(&self) -> u32 {
        self.back(4) as u32
    }

    pub fn asks(&self, function: Function, key: u32) -> bool {
        self.function == function && self.key() == key
    }

    /// Answers a `clGet*Info`.
    pub fn answer<T: Copy>(&self, items: &[T]) -> usize {
        let (room, address) = (self.back(3), self.back(2));
        if address != 0 {
            if room < size_of_val(items) {
                return self.fail(CL_INVALID_VALUE);
            }
            for (index, &item) in items.iter().enumerate() {
                raw::write(address + index * size_of::<T>(), item);
            }
        }
        raw::write(self.back(1), size_of_val(items));
        0
    }

    pub fn answer_text(&self, text: &str) -> usize {
        self.answer(&[text.as_bytes(), &[0]].concat())
    }

    /// Answers a `clGet*Info` with what `change` makes of the driver's bytes.
    pub fn amend_bytes(&self, change: impl FnOnce(Vec<u8>) -> Vec<u8>) -> usize {
        let (mut call, mut size) = (*self, 0usize);
        call[self.count - 3..].copy_from_slice(&[0, 0, &raw mut size as usize]);
        let result = call.proceed();
        if result != 0 {
            return result;
        }
        let mut bytes = vec![0u8; size];
        call[self.count - 3..].copy_from_slice(&[size, bytes.as_mut_ptr() as usize, 0]);
        match call.proceed() {
            0 => self.answer(&change(bytes)),
            error => error,
        }
    }

    /// Answers a `clGet*Info` with what `change` makes of each number that the driver gives.
    pub fn amend<T: Copy + Default>(&self, change: impl Fn(T) -> T) -> usize {
        self.amend_bytes(|mut bytes| {
            for item in bytes.chunks_exact_mut(size_of::<T>()) {
                let address = item.as_mut_ptr() as usize;
                raw::write(address, change(raw::read(address)));
            }
            bytes
        })
    }
}

impl Deref for Call<'_> {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.words[..self.count]
    }
}

impl DerefMut for Call<'_> {
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.words[..self.count]
    }
}
