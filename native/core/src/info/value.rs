//! The forms that answers take, and their decoding from a driver's bytes.

use crate::driver::ImageFormat;
use crate::driver::queries::{unsigned, until_nul};
use crate::runtime::names::{self, Names};
use crate::sys::*;

#[derive(Clone, Copy)]
pub enum Form {
    Number,
    Flag,
    Text,
    /// Text that is a list separated by spaces.
    Words,
    /// Text that is a list separated by semicolons.
    Items,
    Bytes,
    Sizes,
    Longs,
    Choice(Names),
    Bits(Names),
    Status,
    Version,
    Versions,
    Format,
    Partitions,
    PartitionType,
    /// A device's answer that can change, so is not cached.
    Live(&'static Form),
    /// Only queues on the device have one.
    Absent,
    // Related objects, which the host looks up so that it gives back the same handle.
    Platform,
    Device,
    Devices,
    Context,
    Queue,
    Program,
    Parent,
}

#[derive(Clone)]
pub enum Value {
    Number(i128),
    Flag(bool),
    Name(&'static str),
    Bytes(Vec<u8>),
    /// Text, and the character that separates the items in it.
    Separated(Vec<u8>, u8),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Related(Form),
    Absent,
}

impl Form {
    pub(super) fn is_related(self) -> bool {
        matches!(
            self,
            Self::Platform
                | Self::Device
                | Self::Devices
                | Self::Context
                | Self::Queue
                | Self::Program
                | Self::Parent
        )
    }

    pub(super) fn decode(self, bytes: &[u8]) -> Value {
        let sizes = || bytes.as_chunks().0.iter().map(|&size| usize::from_ne_bytes(size) as u64);
        match self {
            Self::Text => Value::Bytes(until_nul(bytes).into()),
            Self::Words => Value::Separated(until_nul(bytes).into(), b' '),
            Self::Items => Value::Separated(until_nul(bytes).into(), b';'),
            Self::Bytes => Value::Bytes(bytes.into()),
            Self::Sizes => numbers(sizes()),
            Self::Longs => numbers(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes)),
            Self::Versions => {
                Value::List(bytes.chunks_exact(size_of::<cl_name_version>()).map(named_version).collect())
            }
            Self::Format if bytes.len() == 8 => {
                ImageFormat { order: unsigned(&bytes[..4]) as u32, channel: unsigned(&bytes[4..]) as u32 }
                    .into()
            }
            Self::Partitions => Value::List(
                sizes().filter(|&code| code != 0).map(|code| choice(names::PARTITIONS, code)).collect(),
            ),
            Self::PartitionType => partition_type(&sizes().collect::<Vec<_>>()),
            Self::Live(form) => form.decode(bytes),
            _ => self.of_number(unsigned(bytes)),
        }
    }

    pub(super) fn of_number(self, number: u64) -> Value {
        match self {
            Self::Flag => Value::Flag(number != 0),
            Self::Choice(names) => choice(names, number),
            Self::Bits(names) => Value::List(names.names_of_bits(number).map(Value::Name).collect()),
            Self::Status if (number as i32) < 0 => Value::Number((number as i32).into()),
            Self::Status => choice(names::EXECUTION_STATUSES, number),
            Self::Version => Value::Tuple(
                [number >> 22, number >> 12 & 0x3FF, number & 0xFFF].map(|n| Value::Number(n.into())).into(),
            ),
            _ => Value::Number(number.into()),
        }
    }
}

impl From<ImageFormat> for Value {
    fn from(format: ImageFormat) -> Self {
        Self::Tuple(vec![
            choice(names::CHANNEL_ORDERS, format.order.into()),
            choice(names::CHANNEL_TYPES, format.channel.into()),
        ])
    }
}

pub(super) fn numbers(numbers: impl Iterator<Item = u64>) -> Value {
    Value::List(numbers.map(|number| Value::Number(number.into())).collect())
}

/// A vendor's own code stays a number.
fn choice(names: Names, code: u64) -> Value {
    names.name(code).map_or(Value::Number(code.into()), Value::Name)
}

fn named_version(bytes: &[u8]) -> Value {
    Value::Tuple(vec![Form::Text.decode(&bytes[4..]), Form::Version.decode(&bytes[..4])])
}

fn partition_type(properties: &[u64]) -> Value {
    let [scheme, first, ..] = *properties else { return Value::Absent };
    let detail = match scheme as isize {
        CL_DEVICE_PARTITION_EQUALLY => Value::Number(first.into()),
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => choice(names::AFFINITY_DOMAINS, first),
        0 => return Value::Absent,
        _ => numbers(properties[1..].iter().copied().take_while(|&count| count != 0)),
    };
    Value::Tuple(vec![choice(names::PARTITIONS, scheme), detail])
}
