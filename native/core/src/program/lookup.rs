//! Finds a built program's kernels and their signatures.

use super::kernel::Kernel;
use super::signature::{self, Declaration, Parameter, ParameterKind};
use super::{Program, Signatures, State, probe};
use crate::device;
use crate::driver::{self, Owned, programs, queries::Query};
use crate::sys::*;
use crate::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

impl Program {
    /// A caller that wrote the kernel can say how it `declared` the parameters, in case the driver does not.
    pub fn kernel(self: &Arc<Self>, name: &[u8], declared: &[Declaration]) -> Result<Arc<Kernel>> {
        self.context.check_alive()?;
        let (mut state, _slow) = self.open()?;
        let signatures = self.signatures_in(&mut state)?;
        let Some((name, signature)) = signatures.iter().find(|(known, _)| known.as_bytes() == name) else {
            let known = signatures.keys().cloned().collect::<Vec<_>>().join(", ");
            let shown = String::from_utf8_lossy(&name[..name.len().min(200)]);
            let message = if known.is_empty() {
                format!(
                    "the program has no kernel named {shown:?}, nor any other; declare it as \"kernel void\""
                )
            } else {
                format!("the program has no kernel named {shown:?}; it has: {known}")
            };
            return Err(Error::invalid(CL_INVALID_KERNEL_NAME, message));
        };
        let (name, signature) = (name.clone(), signature::completed(signature, declared));
        let raw = programs::kernel(&state.raw, name.as_bytes())?;
        Kernel::new(self, name, raw, signature)
    }

    /// In the driver's order.
    pub fn kernels(self: &Arc<Self>) -> Result<Vec<Arc<Kernel>>> {
        let names = self.kernel_names(&self.open()?.0.raw)?;
        names.iter().map(|name| self.kernel(name.as_bytes(), &[])).collect()
    }

    pub(super) fn signatures(&self) -> Result<Signatures> {
        self.signatures_in(&mut self.open()?.0).cloned()
    }

    fn signatures_in<'a>(&self, state: &'a mut State) -> Result<&'a Signatures> {
        let signatures = state.signatures.take().map_or_else(|| self.read_signatures(state), Ok)?;
        Ok(state.signatures.insert(signatures))
    }

    fn read_signatures(&self, state: &State) -> Result<Signatures> {
        let names = self.kernel_names(&state.raw)?;
        let read = |name: &String| {
            let mut kernel = programs::kernel(&state.raw, name.as_bytes())?;
            let signature = signature::read(&mut kernel, self.is_before_1_2());
            // A kernel that lingered would stop the program from being built again.
            kernel.release_now();
            signature
        };
        let mut signatures = names.iter().map(read).collect::<Result<Vec<_>>>()?;
        let unknown = |parameter: &Parameter| {
            let declared =
                parameter.declared.as_ref().filter(|_| parameter.kind == ParameterKind::Unknown)?;
            Some(declared.type_name.clone())
        };
        let kinds = self.probe(state, signatures.iter().flatten().filter_map(unknown).collect())?;
        for parameter in signatures.iter_mut().flatten() {
            parameter.kind =
                unknown(parameter).and_then(|name| kinds.get(&name).copied()).unwrap_or(parameter.kind);
        }
        Ok(names.into_iter().zip(signatures).collect())
    }

    /// What each of the named types is, as far as the compiler will say.
    pub(super) fn probe(
        &self,
        state: &State,
        names: BTreeSet<String>,
    ) -> Result<BTreeMap<String, ParameterKind>> {
        let (Some(source), Some(device)) = (&self.source, state.built_for.first()) else {
            return Ok(BTreeMap::new());
        };
        probe::resolve(names, &state.built_for, |more, kernels| {
            let mut probe = programs::with_source(&self.context.raw, &[source, more.as_bytes()].concat())?;
            let line = self.command_line(&[b"-w ", &state.options[..]].concat(), &[])?;
            programs::build(&mut probe, &device::raws(&state.built_for), &line.text)?;
            let size = |name: &String| {
                Query::WorkGroup(&programs::kernel(&probe, name.as_bytes())?, &device.raw)
                    .sizes(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
            };
            kernels.iter().map(size).collect()
        })
    }

    fn kernel_names(&self, raw: &Owned<driver::Program>) -> Result<Vec<String>> {
        if let Some(names) = self.built_in_names.get() {
            return Ok(names.clone());
        }
        if self.is_before_1_2() {
            let name = |kernel: Owned<driver::Kernel>| {
                let name = Query::Kernel(&kernel).text(CL_KERNEL_FUNCTION_NAME);
                kernel.release_now();
                name
            };
            return programs::all_kernels(raw)?.into_iter().map(name).collect();
        }
        let names = Query::Program(raw).text(CL_PROGRAM_KERNEL_NAMES)?;
        Ok(names.split(';').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect())
    }

    pub(super) fn is_before_1_2(&self) -> bool {
        self.devices.iter().any(|device| device.is_before_1_2())
    }
}
