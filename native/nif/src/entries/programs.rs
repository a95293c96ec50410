//! Programs and kernels. Each takes the address of its reply first, and works on a compiler thread.

use super::prelude::*;
use opencl_core::device::platform::Platform;
use opencl_core::program::Program;
use opencl_core::program::cache::{self, Disk, Request};
use opencl_core::program::signature::Declaration;
use opencl_core::sys::*;

const MAX_BINARY_BYTES: usize = 1 << 30;

/// Makes the handles of a context's programs, on any thread.
fn wrapper(context: &Opened<Context>) -> impl Fn(Arc<Program>) -> Shared + Send + use<> {
    let parent = context.handle();
    move |program| {
        let devices = parent.devices_for(&program.context.devices, &program.devices);
        Handle::new(program, Some(parent.clone())).on(devices).share()
    }
}

/// `cache` is `false`, `true` for memory alone, or `{Folder, MaxBytes}`. The reply has the program and its source:
/// `memory`, `disk`, or the compiler after a `miss` or with the cache `off`.
pub fn build_cached<'a>(
    call: &Call<'a>,
    [address, context, source, file, options, cache]: [Term<'a>; 6],
) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    let disk = |[folder, max_bytes]: [Term; 2]| {
        let folder = cache::path(&iodata::text("cache_dir", folder)?);
        Ok(Disk { folder, max_bytes: decode::size("cache_size", max_bytes)? as u64 })
    };
    let disk = decode::fields("cache", cache).ok().map(disk).transpose()?;
    let request = Request {
        context: context.object.clone(),
        source: iodata::text("source", source)?,
        file: decode::optional(file, |file| iodata::text("the file's name", file))?,
        options: iodata::text("options", options)?,
        cached: disk.is_some() || decode::flag("cache", cache)?,
        disk,
    };
    let wrap = wrapper(&context);
    call.hand_over(address, |reply| {
        let encode = move |(program, outcome)| (atoms::ok(), (wrap(program), outcome_name(outcome)));
        cache::build(request, Box::new(move |built| reply.send(built.map(encode))));
    })?;
    call.give(atoms::pending())
}

fn outcome_name(outcome: cache::Outcome) -> rustler::Atom {
    match outcome {
        cache::Outcome::Memory => atoms::memory(),
        cache::Outcome::Disk => atoms::disk(),
        cache::Outcome::Miss => atoms::miss(),
        cache::Outcome::Off => atoms::off(),
    }
}

/// `origin` is `{source, Text, _}`, `{binaries, Binaries, Devices}`, `{il, Binary, Constants}`
/// or `{built_in, Names, Devices}`.
pub fn create_program<'a>(call: &Call<'a>, [address, context, origin]: [Term<'a>; 3]) -> Reply<'a> {
    let opened = open::<Context>("context", context)?;
    let (context, [kind, content, detail]) = (opened.object.clone(), decode::fields("the origin", origin)?);
    // The copies below are each bounded, but not their sum.
    if content.is_list() || detail.is_list() && !detail.is_empty_list() {
        opencl_core::runtime::blocking::check_may_block()?;
    }
    let binary = |term| iodata::bytes("a binary", term, MAX_BINARY_BYTES);
    let create: Box<dyn FnOnce() -> Result<Arc<Program>> + Send> =
        match decode::word("the origin", kind)?.as_str() {
            "source" => {
                let source = iodata::text("source", content)?;
                Box::new(move || Program::with_source(&context, &source))
            }
            "binaries" => {
                let devices: Vec<_> = objects("devices", detail)?;
                let mut room = context.devices.len() + 1;
                let binaries: Vec<_> = decode::list("binaries", content, |term| {
                    room = room
                        .checked_sub(1)
                        .ok_or_else(|| Error::argument("there are more binaries than devices"))?;
                    binary(term)
                })?;
                Box::new(move || Program::with_binaries(&context, &devices, &binaries))
            }
            "il" => {
                let (il, constants): (_, Vec<_>) =
                    (binary(content)?, decode::list("constants", detail, constant)?);
                Box::new(move || Program::with_il(&context, &il, &constants))
            }
            _ => {
                let (names, devices): (_, Vec<_>) =
                    (iodata::text("names", content)?, objects("devices", detail)?);
                Box::new(move || Program::with_built_ins(&context, &devices, &names))
            }
        };
    let wrap = wrapper(&opened);
    call.job(address, move || Ok((atoms::ok(), wrap(create()?))))
}

fn constant(term: Term) -> Result<(u32, Vec<u8>)> {
    let [id, value] = decode::fields("a constant", term)?;
    Ok((
        decode::small("a constant's id", id)?,
        argument::decode(value)
            .and_then(|given| given.into_bytes())
            .map_err(|error| error.about("constants"))?,
    ))
}

pub fn build<'a>(call: &Call<'a>, [address, program, devices, options]: [Term<'a>; 4]) -> Reply<'a> {
    let (program, devices): (Arc<Program>, Vec<_>) =
        (object("program", program)?, objects("devices", devices)?);
    let options = iodata::text("options", options)?;
    call.job(address, move || program.build(&devices, &options).map(|()| atoms::ok()))
}

/// `headers` is a list of `{Name, Program}`.
pub fn compile<'a>(
    call: &Call<'a>,
    [address, program, devices, options, headers]: [Term<'a>; 5],
) -> Reply<'a> {
    let (program, devices): (Arc<Program>, Vec<_>) =
        (object("program", program)?, objects("devices", devices)?);
    let options = iodata::text("options", options)?;
    let headers: Vec<_> = decode::list("headers", headers, |header| {
        let [name, header] = decode::fields("a header", header)?;
        Ok((iodata::bytes("a header's name", name, 4096)?, object("a header", header)?))
    })?;
    call.job(address, move || program.compile(&devices, &options, &headers).map(|()| atoms::ok()))
}

/// Gives `{pending, Program}` at once, as the classic API needs.
pub fn link<'a>(call: &Call<'a>, [address, context, devices, options, inputs]: [Term<'a>; 5]) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    let program = Program::unlinked(&context, &objects::<_, Vec<_>>("devices", devices)?)?;
    let (options, inputs): (_, Vec<_>) = (iodata::text("options", options)?, objects("programs", inputs)?);
    let handle = wrapper(&context)(program.clone());
    let pending = call.job(address, move || program.link(&options, &inputs).map(|()| atoms::ok()))?;
    call.give((pending, handle))
}

/// `{Name, Type, global | local | private, IsConst}`, where a pointer's type ends in `*`.
fn declaration(term: Term) -> Result<Declaration> {
    let [name, type_name, address, is_const] = decode::fields("a parameter", term)?;
    let text = |term| Ok(String::from_utf8_lossy(&iodata::bytes("a parameter", term, 4096)?).into());
    Ok(Declaration {
        name: text(name)?,
        type_name: text(type_name)?,
        address: decode::choice("its address space", address, names::ADDRESS_QUALIFIERS)? as u32,
        access: CL_KERNEL_ARG_ACCESS_NONE,
        qualifiers: if decode::flag("whether it is const", is_const)? {
            CL_KERNEL_ARG_TYPE_CONST.into()
        } else {
            0
        },
    })
}

/// `which` is `all`, or `{Name, Declarations}` with the parameters if the caller wrote the kernel.
pub fn create_kernels<'a>(call: &Call<'a>, [address, program, which]: [Term<'a>; 3]) -> Reply<'a> {
    let opened = open::<Program>("program", program)?;
    let one = |[name, declared]: [Term; 2]| -> Result<(_, Vec<_>)> {
        Ok((iodata::text("name", name)?, decode::list("the parameters", declared, declaration)?))
    };
    let one = decode::fields("the kernel", which).ok().map(one).transpose()?;
    let (program, parent) = (opened.object.clone(), opened.handle());
    call.job(address, move || {
        let kernels = one.map_or_else(
            || program.kernels(),
            |(name, declared)| Ok(vec![program.kernel(&name, &declared)?]),
        )?;
        let wrap = |kernel| Handle::new(kernel, Some(parent.clone())).share();
        Ok((atoms::ok(), kernels.into_iter().map(wrap).collect::<Vec<_>>()))
    })
}

pub fn unload_compiler<'a>(call: &Call<'a>, [address, platform]: [Term<'a>; 2]) -> Reply<'a> {
    let platform = object::<Platform>("platform", platform)?;
    call.job(address, move || platform.unload_compiler().map(|()| atoms::ok()))
}

pub fn begin_warm_up<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    call.ok(Handle::new(Arc::new(cache::WarmUp::begin()), None).share())
}

pub fn finish_warm_up<'a>(call: &Call<'a>, [address, warm_up]: [Term<'a>; 2]) -> Reply<'a> {
    let warm_up = object::<cache::WarmUp>("the warm-up", warm_up)?;
    call.job(address, move || {
        warm_up.finish();
        Ok(atoms::ok())
    })
}
