//! The one resource behind every handle.
//!
//! As a term it is the classic `{Tag, Id, Resource}`. A modern handle is a map with that under `ref`.

use super::atoms;
use super::memo::{Memo, Table};
use crate::vm;
use opencl_core::command::graph::Graph;
use opencl_core::device::Device;
use opencl_core::device::platform::Platform;
use opencl_core::flow::FlowDevice;
use opencl_core::flow::recording::Recording;
use opencl_core::info::Form;
use opencl_core::memory::Memory;
use opencl_core::memory::context::Context;
use opencl_core::memory::ledger::{self, Charge};
use opencl_core::memory::sampler::Sampler;
use opencl_core::profile::Profile;
use opencl_core::program::Program;
use opencl_core::program::argument::RawArgument;
use opencl_core::program::cache::WarmUp;
use opencl_core::program::kernel::Kernel;
use opencl_core::queue::Queue;
use opencl_core::queue::event::Event;
use opencl_core::queue::mapping::Mapping;
use opencl_core::queue::user_event::UserEvent;
use opencl_core::runtime::spin_mutex::SpinMutex;
use opencl_core::{Error, Result};
use rustler::{Atom, Encoder, Env, LocalPid, Monitor, Resource, ResourceArc, Term};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A core object that a handle can stand for.
pub trait Target: Sized {
    const NOUN: &str;
    fn of(object: &Object) -> Option<Arc<Self>>;
    fn wrap(this: Arc<Self>) -> Object;
}

macro_rules! objects {
    ($($name:ident $tag:ident $noun:literal $(or $other:pat => $found:expr)?;)*) => {
        pub enum Object {
            $($name(Arc<$name>),)*
        }

        impl Object {
            fn tag_and_noun(&self) -> (Atom, &'static str) {
                match self {
                    $(Self::$name(_) => (atoms::$tag(), $noun),)*
                }
            }
        }

        $(impl Target for $name {
            const NOUN: &str = $noun;

            fn of(object: &Object) -> Option<Arc<Self>> {
                match object {
                    Object::$name(found) => Some(found.clone()),
                    $($other => Some($found),)?
                    _ => None,
                }
            }

            fn wrap(this: Arc<Self>) -> Object {
                Object::$name(this)
            }
        })*
    };
}

objects! {
    Platform platform_t "a platform";
    Device device_t "a device";
    Context context_t "a context";
    Queue command_queue_t "a queue";
    Memory mem_t "a buffer or an image";
    Sampler sampler_t "a sampler";
    Program program_t "a program";
    Kernel kernel_t "a kernel";
    Event event_t "an event" or Object::UserEvent(user) => user.event.clone();
    UserEvent event_t "a user event";
    Mapping mapping_t "a mapping";
    FlowDevice flow_t "a flow";
    Recording recording_t "a recording";
    Graph graph_t "a graph";
    Table table_t "a cache";
    WarmUp warm_up_t "a warm-up";
    Profile profile_t "a profile";
}

pub struct Handle {
    tag: Atom,
    noun: &'static str,
    id: u64,
    /// Shared by everyone, so releasing it does nothing.
    permanent: bool,
    /// What it was made from. Info queries give back these very handles.
    parent: Option<Shared>,
    devices: Vec<Shared>,
    /// `None` once released. Never held across a driver call.
    held: SpinMutex<Option<Held>>,
}

struct Held {
    object: Object,
    charge: Option<Charge>,
    /// Where the charge moves once the object has several handles, so that it counts once.
    joint_charge: Option<Arc<Charge>>,
    /// A device's default queue, or a buffer's classic mappings.
    attached: Vec<Shared>,
    memo: Option<Box<Memo>>,
}

#[derive(Clone)]
pub struct Shared(ResourceArc<Handle>);

#[rustler::resource_impl]
impl Resource for Handle {
    const IMPLEMENTS_DOWN: bool = true;

    fn down<'a>(&'a self, _: Env<'a>, pid: LocalPid, _: Monitor) {
        match self.held.lock().as_ref().map(|held| &held.object) {
            Some(Object::Kernel(kernel)) => kernel.forget(vm::pid_word(pid)),
            Some(Object::UserEvent(user)) => {
                user.abandon("the owner of a user event exited before completing it")
            }
            Some(Object::FlowDevice(flow)) => flow.abandon(),
            _ => {}
        }
    }
}

impl Handle {
    pub fn new<T: Target>(object: Arc<T>, parent: Option<Shared>) -> Self {
        let object = T::wrap(object);
        let (_, noun) = object.tag_and_noun();
        let (noun, charge) = match &object {
            Object::Memory(memory) => (memory.describe(), Some(ledger::HELD.charge(memory.own_bytes()))),
            Object::Event(event) if event.result_size() > 0 => {
                (noun, Some(ledger::HOST.charge(event.result_size())))
            }
            _ => (noun, None),
        };
        Self::holding(
            Held { object, charge, joint_charge: None, attached: Vec::new(), memo: None },
            noun,
            parent,
        )
    }

    /// Another handle for this one's memory. Either can be released while the other goes on.
    pub fn duplicate(&self, memory: Arc<Memory>) -> Self {
        let joint_charge = self.held.lock().as_mut().and_then(|held| {
            held.joint_charge = held.joint_charge.take().or_else(|| held.charge.take().map(Arc::new));
            held.joint_charge.clone()
        });
        let held = Held {
            object: Object::Memory(memory),
            charge: None,
            joint_charge,
            attached: Vec::new(),
            memo: None,
        };
        Self::holding(held, self.noun, self.parent.clone())
    }

    fn holding(held: Held, noun: &'static str, parent: Option<Shared>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (tag, held) = (held.object.tag_and_noun().0, SpinMutex::new(Some(held)));
        Self {
            tag,
            noun,
            id: NEXT_ID.fetch_add(1, Relaxed),
            permanent: false,
            parent,
            devices: Vec::new(),
            held,
        }
    }

    pub fn on(self, devices: Vec<Shared>) -> Self {
        Self { devices, ..self }
    }

    pub fn permanent(self) -> Self {
        Self { permanent: true, ..self }
    }

    pub fn share(self) -> Shared {
        Shared(ResourceArc::new(self))
    }

    /// Where the resource would be, if `term` has the shape of a handle.
    pub fn resource_in(term: Term) -> Option<Term> {
        Self::part(term, 2)
    }

    fn part(term: Term, index: usize) -> Option<Term> {
        let triple = if term.is_map() { term.map_get(atoms::reference()).ok()? } else { term };
        vm::elements(triple, 3)?.nth(index)
    }

    pub fn in_term<'a>(term: Term<'a>) -> Option<&'a Self> {
        Self::resource_in(term)?.try_get_resource()
    }

    /// What `term` claims to be.
    pub fn tag_in(term: Term) -> Option<Term> {
        Self::part(term, 0)
    }

    pub fn describe(&self) -> &'static str {
        self.noun
    }

    fn released(&self, name: &str) -> Error {
        Error::new("released", format!("{name} is {} that has been released", self.noun))
    }

    /// `None` if it stands for something else. `name` is for the error if it has been released.
    #[inline]
    pub fn object<T: Target>(&self, name: &str) -> Result<Option<Arc<T>>> {
        Ok(T::of(&self.held.lock().as_ref().ok_or_else(|| self.released(name))?.object))
    }

    pub fn as_argument<'a>(&self) -> Result<RawArgument<'a>> {
        match &self.held.lock().as_ref().ok_or_else(|| self.released("it"))?.object {
            Object::Memory(memory) => Ok(RawArgument::Memory(memory.clone())),
            Object::Sampler(sampler) => Ok(RawArgument::Sampler(sampler.clone())),
            _ => Err(Error::argument(format!("{} cannot be a kernel's argument", self.noun))),
        }
    }

    /// Commands that use the object keep it until they complete.
    pub fn release(&self) {
        let held = if self.permanent { None } else { self.held.lock().take() };
        match held.as_ref().map(|held| &held.object) {
            Some(Object::Context(context)) => context.stop_pooling(),
            Some(Object::FlowDevice(flow)) => flow.abandon(),
            _ => {}
        }
    }

    pub fn attach(&self, other: Shared) {
        if let Some(held) = &mut *self.held.lock() {
            held.attached.push(other);
        }
    }

    pub fn with_memo<T>(&self, name: &str, visit: impl FnOnce(&mut Memo) -> T) -> Result<T> {
        let mut held = self.held.lock();
        let Held { object, memo, .. } = held.as_mut().ok_or_else(|| self.released(name))?;
        Ok(match object {
            Object::Table(table) => visit(&mut table.memo.lock()),
            _ => visit(memo.get_or_insert_default()),
        })
    }

    pub fn last_attached(&self) -> Option<Shared> {
        self.held.lock().as_ref()?.attached.last().cloned()
    }

    pub fn detach_last(&self) -> Option<Shared> {
        self.held.lock().as_mut()?.attached.pop()
    }

    pub fn devices(&self) -> &[Shared] {
        &self.devices
    }

    /// The handles of `wanted`, which are among this context's devices.
    pub fn devices_for(&self, all: &[Arc<Device>], wanted: &[Arc<Device>]) -> Vec<Shared> {
        let find = |device| {
            all.iter().position(|own| Arc::ptr_eq(own, device)).map(|index| self.devices[index].clone())
        };
        wanted.iter().filter_map(find).collect()
    }

    pub fn relative(&self, form: Form) -> Option<Shared> {
        let tag = match form {
            Form::Device => return self.devices.first().cloned(),
            Form::Parent => return self.parent.clone().filter(|parent| parent.tag == self.tag),
            Form::Platform => atoms::platform_t(),
            Form::Context => atoms::context_t(),
            Form::Queue => atoms::command_queue_t(),
            _ => atoms::program_t(),
        };
        std::iter::successors(self.parent.as_ref(), |handle| handle.parent.as_ref())
            .find(|handle| handle.tag == tag)
            .cloned()
    }
}

impl Shared {
    pub fn of_resource(resource: Term) -> Option<Self> {
        resource.decode().ok().map(Self)
    }

    /// Calls `down` when the process exits. False if it has already.
    pub fn monitor(&self, env: Env, pid: LocalPid) -> bool {
        env.monitor(&self.0, &pid).is_some()
    }
}

impl Deref for Shared {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.0
    }
}

impl Encoder for Shared {
    fn encode<'a>(&self, env: Env<'a>) -> Term<'a> {
        (self.tag, self.id, &self.0).encode(env)
    }
}
