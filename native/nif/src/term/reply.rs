//! The message `{Tag, Ref, Result}` that ends a wait or a job.

use super::{atoms, decode, encode};
use crate::vm::binary;
use opencl_core::Result;
use opencl_core::queue::event::Outcome;
use rustler::env::SavedTerm;
use rustler::{Encoder, Env, LocalPid, OwnedEnv, Term};

/// Made from `{Tag, Ref, BlankError}`. The tags `cl_event` and `cl_async` get classic results.
pub struct Reply {
    to: LocalPid,
    env: OwnedEnv,
    address: SavedTerm,
}

impl Reply {
    pub fn new(address: Term, to: LocalPid) -> Result<Self> {
        decode::fields::<3>("the reply", address)?;
        let env = OwnedEnv::new();
        Ok(Self { to, address: env.save(address), env })
    }

    /// Only from a thread of our own.
    pub fn send(self, result: Result<impl Encoder>) {
        self.send_with(|[tag, _, blank]| match &result {
            Ok(value) => value.encode(tag.get_env()),
            Err(error) if atoms::cl_async() == tag => encode::classic_error(tag.get_env(), error),
            Err(error) => encode::error(blank, error),
        });
    }

    /// Only from a thread of our own.
    pub fn send_outcome(self, outcome: &Outcome) {
        self.send_with(|address| result_of(address, outcome));
    }

    fn send_with(mut self, result: impl for<'a> FnOnce([Term<'a>; 3]) -> Term<'a>) {
        let address = self.address;
        // It fails only when the receiver has exited.
        let _ = self.env.send_and_clear(&self.to, |env| {
            let address = decode::fields("the reply", address.load(env)).expect("it was checked in new");
            (address[0], address[1], result(address))
        });
    }
}

/// For an outcome that is known already, from the scheduler of the calling process.
pub fn send_now(env: Env, address: Term, to: LocalPid, outcome: &Outcome) -> Result<()> {
    let address = decode::fields("the reply", address)?;
    let _ = env.send(&to, (address[0], address[1], result_of(address, outcome)));
    Ok(())
}

fn result_of<'a>([tag, _, blank]: [Term<'a>; 3], outcome: &Outcome) -> Term<'a> {
    let env = tag.get_env();
    match outcome {
        Err(error) if atoms::cl_event() == tag || atoms::cl_async() == tag => {
            encode::classic_error(env, error)
        }
        Ok(Some(result)) if atoms::cl_event() == tag => binary::of_result(env, result),
        Ok(None) if atoms::cl_event() == tag => atoms::complete().encode(env),
        _ => encode::outcome(blank, outcome),
    }
}
