//! Programs and kernels. Each takes the address of its reply first, and works on a worker thread.

use super::prelude::*;
use opencl_core::cache::{self, Disk, Request};
use opencl_core::{platform::Platform, program::Program};

const MAX_BINARY_BYTES: usize = 1 << 30;

/// Makes the handles of a context's programs, on any thread.
fn wrapper(context: &handle::Opened<Context>) -> impl Fn(Arc<Program>) -> Shared + Send + use<> {
    let parent = context.handle();
    move |program| {
        let devices = parent.devices_for(&program.context.devices, &program.devices);
        Handle::new(program, Some(parent.clone())).on(devices).share()
    }
}

/// `cache` is `false`, `true` for memory alone, or `{Folder, MaxBytes}`.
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
        cache::build(
            request,
            Box::new(move |built| reply.send(built.map(|program| (atoms::ok(), wrap(program))))),
        );
    })?;
    call.give(atoms::pending())
}

/// `origin` is `{source, Text, _}`, `{binaries, Binaries, Devices}`, `{il, Binary, Constants}`
/// or `{built_in, Names, Devices}`.
pub fn create_program<'a>(call: &Call<'a>, [address, context, origin]: [Term<'a>; 3]) -> Reply<'a> {
    let opened = open::<Context>("context", context)?;
    let (context, [kind, content, detail]) = (opened.object.clone(), decode::fields("the origin", origin)?);
    // The copies below are each bounded, but not their sum.
    if content.is_list() || detail.is_list() && !detail.is_empty_list() {
        opencl_core::pace::needs_time()?;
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
        decode::given(value)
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

/// The kernel with a name given as `{name, Name}`, or `all` of them.
pub fn create_kernels<'a>(call: &Call<'a>, [address, program, which]: [Term<'a>; 3]) -> Reply<'a> {
    let opened = open::<Program>("program", program)?;
    let name =
        decode::fields("the name", which).ok().map(|[_, name]| iodata::text("name", name)).transpose()?;
    let (program, parent) = (opened.object.clone(), opened.handle());
    call.job(address, move || {
        let kernels = name.map_or_else(|| program.kernels(), |name| Ok(vec![program.kernel(&name)?]))?;
        let wrap = |kernel| Handle::new(kernel, Some(parent.clone())).share();
        Ok((atoms::ok(), kernels.into_iter().map(wrap).collect::<Vec<_>>()))
    })
}

pub fn unload_compiler<'a>(call: &Call<'a>, [address, platform]: [Term<'a>; 2]) -> Reply<'a> {
    let platform = object::<Platform>("platform", platform)?;
    call.job(address, move || platform.unload_compiler().map(|()| atoms::ok()))
}
