//! Terms into values. Every error names the argument, and no term costs more than its use.

use super::atoms;
use super::handle::Handle;
use crate::vm;
use opencl_core::memory::scalar::Number;
use opencl_core::program::argument::Numbers;
use opencl_core::runtime::blocking;
use opencl_core::runtime::names::Names;
use opencl_core::{Error, Result};
use rustler::{LocalPid, Term, TermType};
use smallvec::{SmallVec, smallvec};

/// Longer lists are decoded on a dirty scheduler.
const QUICK_LIST: usize = 128;

pub fn wrong(name: &str, expected: &str, term: Term) -> Error {
    Error::argument(format!("{name} must be {expected}, got {}", describe(term)))
}

/// Short whatever the term's size, unlike the VM's own printing.
pub fn describe(term: Term) -> String {
    if let Some(handle) = Handle::in_term(term) {
        return handle.describe().into();
    }
    match term.get_type() {
        TermType::Atom => term.atom_to_string().unwrap_or_else(|_| "an atom".into()),
        TermType::Integer | TermType::Float => match number(term) {
            Some(Number::Integer(integer)) => integer.to_string(),
            Some(Number::Float(float)) => format!("{float:?}"),
            None => "an integer of more than 64 bits".into(),
        },
        TermType::Binary if term.is_binary() => "a binary".into(),
        TermType::Binary => "a bitstring".into(),
        _ if Handle::resource_in(term).is_some_and(Term::is_ref) => {
            "a handle of another node, or one that no longer exists".into()
        }
        _ if is_slice(term) => "a slice of an array, which must be copied first".into(),
        TermType::List if term.is_empty_list() => "[]".into(),
        TermType::List => "a list".into(),
        TermType::Tuple => "a tuple".into(),
        TermType::Map => "a map".into(),
        TermType::Fun => "a function".into(),
        TermType::Pid => "a pid".into(),
        _ => "a reference or a port".into(),
    }
}

fn is_slice(term: Term) -> bool {
    let fields = term.map_get(atoms::reference()).ok().and_then(|reference| vm::tuple(reference, 4));
    fields.is_some_and(|fields| fields.first().is_some_and(|tag| atoms::slice() == *tag))
}

pub fn size(name: &str, term: Term) -> Result<usize> {
    term.decode().map_err(|_| wrong(name, "a non-negative integer", term))
}

pub fn count(name: &str, term: Term) -> Result<usize> {
    term.decode().ok().filter(|&count| count > 0).ok_or_else(|| wrong(name, "a positive integer", term))
}

pub fn small(name: &str, term: Term) -> Result<u32> {
    term.decode().map_err(|_| wrong(name, "a non-negative integer of at most 32 bits", term))
}

pub fn flag(name: &str, term: Term) -> Result<bool> {
    term.decode().map_err(|_| wrong(name, "true or false", term))
}

pub fn pid(name: &str, term: Term) -> Result<LocalPid> {
    term.decode().map_err(|_| wrong(name, "a pid of this node", term))
}

/// `None` for the atom `undefined`.
pub fn optional<'a, T>(term: Term<'a>, decode: impl FnOnce(Term<'a>) -> Result<T>) -> Result<Option<T>> {
    (atoms::undefined() != term).then(|| decode(term)).transpose()
}

pub fn list<'a, T, C: FromIterator<T>>(
    name: &str,
    whole: Term<'a>,
    mut item: impl FnMut(Term<'a>) -> Result<T>,
) -> Result<C> {
    if whole.is_empty_list() {
        return Ok(C::from_iter([]));
    }
    let (mut rest, mut length) = (whole, 0);
    let next = || match rest.list_get_cell() {
        Ok(_) if length == QUICK_LIST && blocking::must_not_block() => Some(Err(Error::WouldBlock)),
        Ok((head, tail)) => {
            (rest, length) = (tail, length + 1);
            Some(item(head))
        }
        Err(_) if rest.is_empty_list() => None,
        Err(_) => Some(Err(wrong(name, "a proper list", whole))),
    };
    std::iter::from_fn(next).collect()
}

/// A tuple that our own Erlang code made.
pub fn fields<'a, const N: usize>(name: &str, term: Term<'a>) -> Result<[Term<'a>; N]> {
    let elements = vm::elements(term, N).filter(|elements| elements.len() == N);
    let elements = elements.map(|mut elements| std::array::from_fn(|_| elements.next().unwrap_or(term)));
    elements.ok_or_else(|| wrong(name, &format!("a tuple of {N}"), term))
}

/// A size for each dimension: an integer, a tuple or a list.
pub fn sizes(name: &str, term: Term) -> Result<SmallVec<[usize; 3]>> {
    if term.is_empty_list() {
        return Ok(SmallVec::new());
    }
    let expected = "1 to 3 non-negative integers";
    let one = |part: Term| part.decode().map_err(|_| wrong(name, expected, part));
    let sizes: SmallVec<_> = match vm::elements(term, 3) {
        Some(elements) if elements.len() > 0 => elements.map(one).collect::<Result<_>>()?,
        _ if term.is_list() => list(name, term, one)?,
        _ => smallvec![one(term)?],
    };
    if sizes.len() > 3 { Err(wrong(name, expected, term)) } else { Ok(sizes) }
}

/// Three coordinates, where those left out are `fill`.
pub fn coordinates(name: &str, term: Term, fill: usize) -> Result<[usize; 3]> {
    let sizes = sizes(name, term)?;
    Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(fill)))
}

pub fn word(name: &str, term: Term) -> Result<String> {
    term.atom_to_string().map_err(|_| wrong(name, "an atom", term))
}

pub fn choice(name: &str, term: Term, names: Names) -> Result<u64> {
    term.atom_to_string().ok().and_then(|word| names.code(&word)).ok_or_else(|| {
        let known: Vec<_> = names.0.iter().map(|row| row.0).collect();
        wrong(name, &format!("one of {}", known.join(", ")), term)
    })
}

/// A list of flags, or one by itself.
pub fn bits(name: &str, term: Term, names: Names) -> Result<u64> {
    if !term.is_list() {
        return choice(name, term, names);
    }
    let codes: SmallVec<[u64; 4]> = list(name, term, |flag| choice(name, flag, names))?;
    Ok(codes.iter().fold(0, |bits, code| bits | code))
}

pub fn number(term: Term) -> Option<Number> {
    if let Ok(integer) = term.decode::<i64>() {
        return Some(Number::Integer(integer.into()));
    }
    let special = [
        (atoms::nan as fn() -> _, f64::NAN),
        (atoms::infinity, f64::INFINITY),
        (atoms::neg_infinity, f64::NEG_INFINITY),
    ];
    match term.get_type() {
        TermType::Integer => term.decode::<u64>().ok().map(|integer| Number::Integer(integer.into())),
        TermType::Float => term.decode().ok().map(Number::Float),
        TermType::Atom => {
            special.iter().find(|(atom, _)| atom() == term).map(|&(_, float)| Number::Float(float))
        }
        _ => None,
    }
}

/// A number, or a tuple of them.
pub fn numbers(name: &str, term: Term) -> Result<Numbers> {
    let one = |part| number(part).ok_or_else(|| wrong(name, "a number or a tuple of up to 16 numbers", part));
    vm::tuple(term, 16).unwrap_or_else(|| smallvec![term]).into_iter().map(one).collect()
}

/// A binary or an atom that is only shown to people, so that it may be cut short or mended.
pub fn label(term: Term) -> Result<std::sync::Arc<str>> {
    match rustler::Binary::from_term(term) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]).into()),
        Err(_) => word("the name", term).map(Into::into),
    }
}
