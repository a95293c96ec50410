//! The paths on which a driver touches host memory, on a real device. scripts/valgrind runs these.

use opencl_core::command::Command;
use opencl_core::command::transfer::Place;
use opencl_core::device::platform;
use opencl_core::driver::NdRange;
use opencl_core::driver::layout::{At, Layout};
use opencl_core::memory::Memory;
use opencl_core::memory::context::Context;
use opencl_core::memory::scalar::{Number, Rules};
use opencl_core::program::Program;
use opencl_core::program::argument::RawArgument;
use opencl_core::queue::event::{Event, Outcome, WaitList};
use opencl_core::queue::mapping::Mapping;
use opencl_core::queue::user_event::UserEvent;
use opencl_core::queue::{Limits, Queue};
use opencl_core::sys::{CL_MAP_READ, CL_MAP_WRITE};
use smallvec::smallvec;
use std::sync::{Arc, mpsc};

fn new_queue() -> Arc<Queue> {
    let mut devices = platform::installed().unwrap().iter().flat_map(|installed| &installed.devices);
    let device = devices.next().expect("these tests need an OpenCL device");
    let context = Context::new(std::slice::from_ref(device), None, None).unwrap();
    Queue::new(&context, device, 0, Limits::default()).unwrap()
}

fn wait(event: &Arc<Event>) -> Outcome {
    let (sender, receiver) = mpsc::channel();
    let waiter = Box::new(move |outcome| drop(sender.send(outcome)));
    event.subscribe(waiter).map_or_else(|outcome| outcome, |_| receiver.recv().unwrap())
}

fn at(memory: &Arc<Memory>, offset: usize) -> Place {
    Place { memory: memory.clone(), at: At::Offset(offset) }
}

fn write(queue: &Arc<Queue>, to: Place, bytes: &[u8], waits: WaitList) -> Arc<Event> {
    let command =
        Command::write(to, [bytes.len(), 1, 1], Layout::default(), bytes.to_vec().into(), Rules::Strict);
    queue.submit(command.unwrap(), waits).unwrap().event
}

fn read_box(queue: &Arc<Queue>, from: Place, region: [usize; 3], host: Layout) -> Vec<u8> {
    let event = queue.submit(Command::read(from, region, host).unwrap(), smallvec![]);
    wait(&event.unwrap().event).unwrap().unwrap().bytes().to_vec()
}

fn read(queue: &Arc<Queue>, memory: &Arc<Memory>) -> Vec<u8> {
    read_box(queue, at(memory, 0), [memory.size, 1, 1], Layout::default())
}

#[test]
fn threads_share_a_kernel_and_drop_their_events() {
    let queue = new_queue();
    let source = b"kernel void add(global uchar *x, uchar k) { x[get_global_id(0)] += k; }";
    let program = Program::with_source(&queue.context, source).unwrap();
    program.build(&queue.context.devices, b"").unwrap();
    let add = program.kernel(b"add", &[]).unwrap();
    std::thread::scope(|scope| {
        for k in 1..=8u8 {
            let (queue, add) = (&queue, &add);
            scope.spawn(move || {
                let x = Memory::buffer(&queue.context, 0.into(), 3).unwrap();
                write(queue, at(&x, 0), &[10, 20, 30], smallvec![]);
                let arguments = [
                    RawArgument::Memory(x.clone()),
                    RawArgument::Numbers(smallvec![Number::Integer(k.into())]),
                ];
                let range = NdRange::new(&[3], &[1], &[]).unwrap();
                let launch =
                    Command::launch(add.clone(), arguments.into_iter().map(Ok), vec![], smallvec![], range);
                queue.submit(launch.unwrap(), smallvec![]).unwrap();
                assert_eq!(read(queue, &x), [10 + k, 20 + k, 30 + k]);
            });
        }
    });
}

#[test]
fn the_padding_of_a_rectangle_is_zero() {
    let queue = new_queue();
    let memory =
        Memory::buffer_from(&queue.context, 0.into(), 9, Vec::from_iter(1..=9).into(), Rules::Strict)
            .unwrap();
    let from = Place { memory, at: At::Rect(Layout { origin: [1, 1, 0], row_pitch: 3, slice_pitch: 0 }) };
    let bytes = read_box(&queue, from, [2, 2, 1], Layout { row_pitch: 4, ..Layout::default() });
    assert_eq!(bytes, [5, 6, 0, 0, 8, 9, 0, 0]);
}

#[test]
fn a_mapping_reads_and_writes_only_its_range() {
    let queue = new_queue();
    let memory = Memory::buffer(&queue.context, 0.into(), 6).unwrap();
    let (mapping, _) =
        Mapping::new(&queue, at(&memory, 2), [3, 1, 1], CL_MAP_READ | CL_MAP_WRITE, smallvec![]).unwrap();
    wait(mapping.event.as_ref().unwrap()).unwrap();
    mapping.write(1, &[7, 8]).unwrap();
    assert!(mapping.write(2, &[1, 1]).is_err());
    assert_eq!(mapping.read(0, 3).unwrap().bytes(), [0, 7, 8]);
    mapping.unmap(&queue, smallvec![]).unwrap();
    assert!(mapping.read(0, 1).is_err());
    assert_eq!(read(&queue, &memory), [0, 0, 0, 7, 8, 0]);
}

#[test]
fn a_write_behind_a_user_event_happens_only_if_that_completes() {
    let queue = new_queue();
    for (succeeds, expected) in [(true, [1, 2]), (false, [0, 0])] {
        let (memory, gate) =
            (Memory::buffer(&queue.context, 0.into(), 2).unwrap(), UserEvent::new(&queue.context).unwrap());
        let written = write(&queue, at(&memory, 0), &[1, 2], smallvec![gate.event.clone()]);
        gate.finish(succeeds).unwrap();
        assert_eq!(wait(&written).is_ok(), succeeds);
        assert_eq!(read(&queue, &memory), expected);
    }
}

#[test]
fn a_buffer_from_the_pool_has_none_of_its_old_bytes() {
    let queue = new_queue();
    let first = Memory::buffer(&queue.context, 0.into(), 300).unwrap();
    wait(&write(&queue, at(&first, 0), &[0xff; 300], smallvec![])).unwrap();
    drop(first);
    let second =
        Memory::pooled_buffer(&queue.context, 0.into(), 300).expect("the first buffer is in the pool");
    write(&queue, at(&second, 299), &[1], smallvec![]);
    assert_eq!(read(&queue, &second), [&[0; 299][..], &[1]].concat());
}
