//! Finds the arrays whose elements are not what a kernel's parameter points to.

use super::kernel::Kernel;
use super::signature::{Parameter, ParameterKind};
use crate::Result;
use crate::memory::scalar::{Element, ValueType};
use std::hash::BuildHasher;

/// What is known of a kernel's pointers.
pub(super) struct Pointees {
    /// For each parameter, unless it is no pointer to numbers.
    elements: Vec<Option<Element>>,
    /// Tells kernels of the same name apart, and is the same for each build of one source.
    source_hash: u64,
}

/// The elements of an array that is given for the parameter at `index`.
pub struct Given {
    pub index: usize,
    pub is_float: bool,
    pub size: usize,
}

/// The name of the type that a `global` or `constant` parameter points to.
fn pointee(parameter: &Parameter) -> Option<&str> {
    let declared = parameter.declared.as_ref().filter(|_| parameter.kind == ParameterKind::Buffer)?;
    Some(declared.type_name.trim().strip_suffix('*')?.trim_end()).filter(|name| *name != "void")
}

impl Kernel {
    /// Belongs on a compiler thread, since a typedef takes another build to see through.
    pub fn find_pointees(&self) -> Result<()> {
        let (mut state, _slow) = self.program.open()?;
        // One build answers for all of the program's kernels.
        let all = state.signatures.iter().flat_map(|it| it.values()).flatten().chain(&self.signature);
        let is_new =
            |name: &&str| ValueType::from_c_name(name).is_none() && !state.pointees.contains_key(*name);
        let names: std::collections::BTreeSet<_> =
            all.filter_map(pointee).filter(is_new).map(String::from).collect();
        let kinds = self.program.probe(&state, names.clone())?;
        for name in names {
            let found =
                if let Some(ParameterKind::Value(found)) = kinds.get(&name) { Some(*found) } else { None };
            state.pointees.insert(name, found);
        }
        let element = |parameter| {
            let name = pointee(parameter)?;
            Some(ValueType::from_c_name(name).or_else(|| *state.pointees.get(name)?)?.element)
        };
        self.pointees.get_or_init(|| Pointees {
            elements: self.signature.iter().map(element).collect(),
            source_hash: rustc_hash::FxBuildHasher.hash_one(&self.program.source),
        });
        Ok(())
    }

    /// The index of each array that the kernel would misread, with the element that it expects and the hash of its
    /// source. Signs do not count, and nor do the widths of vectors. `None` before `find_pointees`.
    pub fn misread(&self, arrays: &[Given]) -> Option<Vec<(usize, Element, u64)>> {
        let Pointees { elements, source_hash } = self.pointees.get()?;
        let check = |given: &Given| {
            let wanted = (*elements.get(given.index)?)?;
            let is_float = matches!(wanted, Element::Half | Element::Float | Element::Double);
            ((is_float, wanted.size()) != (given.is_float, given.size)).then_some((
                given.index,
                wanted,
                *source_hash,
            ))
        };
        Some(arrays.iter().filter_map(check).collect())
    }
}
