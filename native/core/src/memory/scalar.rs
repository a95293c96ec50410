//! OpenCL C's scalar and vector types, and numbers checked into them.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt::{self, Display};

pub type Bytes = SmallVec<[u8; 16]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    Strict,
    /// As the C binding's programs expect: an integer may be signed or unsigned whatever its
    /// parameter is, an integer for a half is its bits, a float may overflow to infinity, and
    /// data may be longer than needed.
    Classic,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

/// Each element with its name in C, its name in Nx, and its size.
const ELEMENTS: [(Element, &str, &str, usize); 11] = [
    (Element::Char, "char", "s8", 1),
    (Element::Uchar, "uchar", "u8", 1),
    (Element::Short, "short", "s16", 2),
    (Element::Ushort, "ushort", "u16", 2),
    (Element::Int, "int", "s32", 4),
    (Element::Uint, "uint", "u32", 4),
    (Element::Long, "long", "s64", 8),
    (Element::Ulong, "ulong", "u64", 8),
    (Element::Half, "half", "f16", 2),
    (Element::Float, "float", "f32", 4),
    (Element::Double, "double", "f64", 8),
];
const WIDTHS: [(&str, usize); 6] = [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueType {
    pub element: Element,
    pub width: usize,
}

impl Element {
    pub fn times(self, width: usize) -> ValueType {
        ValueType { element: self, width }
    }

    fn name(self) -> &'static str {
        ELEMENTS[self as usize].1
    }

    pub fn size(self) -> usize {
        ELEMENTS[self as usize].3
    }

    fn encode(self, number: Number, rules: Rules, bytes: &mut Bytes) -> Result<()> {
        let classic = rules == Rules::Classic;
        let float = match (self, number) {
            (Self::Half, Number::Integer(_)) if classic => return Self::Ushort.encode(number, rules, bytes),
            (Self::Half | Self::Float | Self::Double, Number::Integer(integer)) => integer as f64,
            (Self::Half | Self::Float | Self::Double, Number::Float(float)) => float,
            (_, Number::Integer(integer)) => return self.encode_integer(integer, classic, bytes),
            (_, Number::Float(float)) => {
                return Err(Error::argument(format!(
                    "{} takes an integer, got the float {float:?}; round it, or declare the parameter as a float",
                    self.name()
                )));
            }
        };
        let finite = match self {
            Self::Half => {
                let half = half::f16::from_f64(float);
                bytes.extend_from_slice(&half.to_ne_bytes());
                half.is_finite()
            }
            Self::Float => {
                bytes.extend_from_slice(&(float as f32).to_ne_bytes());
                (float as f32).is_finite()
            }
            _ => {
                bytes.extend_from_slice(&float.to_ne_bytes());
                float.is_finite()
            }
        };
        if float.is_finite() && !finite && !classic {
            return Err(Error::argument(format!("the number {float:?} is too large for {}", self.name())));
        }
        Ok(())
    }

    fn encode_integer(self, integer: i128, either_sign: bool, bytes: &mut Bytes) -> Result<()> {
        let (size, half_range) = (self.size(), 1i128 << (self.size() * 8 - 1));
        let signed = matches!(self, Self::Char | Self::Short | Self::Int | Self::Long);
        let least = if signed || either_sign { -half_range } else { 0 };
        let most = if !signed || either_sign { 2 * half_range - 1 } else { half_range - 1 };
        if !(least..=most).contains(&integer) {
            return Err(Error::argument(format!(
                "the integer {integer} is outside the range of {}, {least} to {most}",
                self.name()
            )));
        }
        let all = integer.to_ne_bytes();
        bytes.extend_from_slice(if cfg!(target_endian = "little") {
            &all[..size]
        } else {
            &all[all.len() - size..]
        });
        Ok(())
    }
}

impl ValueType {
    pub fn all() -> impl Iterator<Item = Self> {
        ELEMENTS.iter().flat_map(|row| WIDTHS.map(|(_, width)| row.0.times(width)))
    }

    /// A name as C spells it: `float4`, `uint`, `unsigned int`.
    pub fn from_c_name(name: &str) -> Option<Self> {
        let (unsigned, name) = name.strip_prefix("unsigned ").map_or((false, name), |rest| (true, rest));
        let (stem, digits) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let &(_, width) = WIDTHS.iter().find(|(suffix, _)| *suffix == digits)?;
        let row = ELEMENTS
            .iter()
            .find(|row| if unsigned { row.1.strip_prefix('u') == Some(stem) } else { row.1 == stem })?;
        Some(row.0.times(width))
    }

    /// A name that a user gave: C's, or for a scalar Nx's. `size` is the C binding's `size_t`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = if name == "size" { "ulong" } else { name };
        Self::from_c_name(name).or_else(|| Some(ELEMENTS.iter().find(|row| row.2 == name)?.0.times(1)))
    }

    /// A vector of three takes the room of four.
    pub fn size(self) -> usize {
        self.element.size() * self.width.next_power_of_two()
    }

    pub fn encode(self, numbers: &[Number], rules: Rules) -> Result<Bytes> {
        if numbers.len() != self.width {
            let wanted =
                if self.width == 1 { "one number".into() } else { format!("{} numbers", self.width) };
            return Err(Error::argument(format!("{self} takes {wanted}, got {}", numbers.len())));
        }
        let mut bytes = Bytes::new();
        numbers.iter().try_for_each(|&number| self.element.encode(number, rules, &mut bytes))?;
        bytes.resize(self.size(), 0);
        Ok(bytes)
    }
}

impl Display for ValueType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.element.name())?;
        if self.width > 1 { write!(out, "{}", self.width) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Number::*, *};

    fn encode(name: &str, numbers: &[Number], rules: Rules) -> Option<Vec<u8>> {
        ValueType::from_name(name).unwrap().encode(numbers, rules).ok().map(|bytes| bytes.to_vec())
    }

    #[test]
    fn names_round_trip() {
        for value_type in ValueType::all() {
            assert_eq!(ValueType::from_c_name(&value_type.to_string()), Some(value_type));
        }
        assert_eq!(ValueType::from_c_name("unsigned short"), Some(Element::Ushort.times(1)));
        assert_eq!(ValueType::from_name("f16"), Some(Element::Half.times(1)));
        // A user's typedef may be called u8, and mean anything.
        assert_eq!(ValueType::from_c_name("u8"), None);
        assert_eq!(ValueType::from_name("float5"), None);
    }

    #[test]
    fn numbers_are_checked_at_the_edges_of_their_type() {
        assert_eq!(encode("char", &[Integer(-128)], Rules::Strict), Some(vec![0x80]));
        assert_eq!(encode("char", &[Integer(128)], Rules::Strict), None);
        assert_eq!(encode("uchar", &[Integer(-1)], Rules::Strict), None);
        assert_eq!(encode("uchar", &[Integer(-1)], Rules::Classic), Some(vec![0xff]));
        assert_eq!(encode("uchar", &[Integer(256)], Rules::Classic), None);
        assert_eq!(encode("int", &[Float(1.0)], Rules::Classic), None);
        assert_eq!(encode("float", &[Float(1e39)], Rules::Strict), None);
        assert_eq!(encode("float", &[Integer(2)], Rules::Strict), Some(2f32.to_ne_bytes().into()));
        assert_eq!(encode("half", &[Float(1.0)], Rules::Strict), Some(0x3c00u16.to_ne_bytes().into()));
        assert_eq!(
            encode("uchar3", &[Integer(1), Integer(2), Integer(3)], Rules::Strict),
            Some(vec![1, 2, 3, 0])
        );
    }
}
