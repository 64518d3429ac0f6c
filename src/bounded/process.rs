//! Both sides of a job's child process, on Linux.
//!
//! They talk over a socket that is the child's standard input, so nothing that the program prints as
//! it starts can mix with the output. Each message is its length and then its bytes.

use std::{
    env, fs,
    io::{self, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::ExitStatusExt},
    },
    panic,
    process::{self, Command, ExitStatus, Stdio},
};

use rustix::process::{
    DumpableBehavior, Resource, Rlimit, Signal, getrlimit, set_dumpable_behavior, setrlimit,
};

/// Names the job that a child is to do. It has the version, as a program can link two of this crate.
const JOB_VARIABLE: &str = concat!(
    "WONDER_JOB_",
    env!("CARGO_PKG_VERSION_MAJOR"),
    "_",
    env!("CARGO_PKG_VERSION_MINOR")
);

type Work = fn(&[u8]) -> Vec<u8>;

/// What ended a child before it had sent its output.
pub(super) enum Stop {
    Time,
    Memory,
    /// The status is unknown in a program that has the kernel reap its children.
    Other(Option<ExitStatus>),
}

/// The parent's side.
pub(super) struct Child {
    process: process::Child,
    socket: UnixStream,
}

impl Child {
    pub fn start(job: &str, work: Work) -> io::Result<Self> {
        if !is_in_executable(work)? {
            return Err(io::Error::other("this code is in a shared library"));
        }
        let (socket, childs_socket) = UnixStream::pair()?;
        // This path stays the running program, even after a deployment has replaced its file.
        let process = Command::new("/proc/self/exe")
            .env(JOB_VARIABLE, job)
            .env_remove("RUST_BACKTRACE")
            // Otherwise mimalloc maps a gigabyte before the limit is set, and the job could use it.
            .env("MIMALLOC_ARENA_EAGER_COMMIT", "0")
            .stdin(OwnedFd::from(childs_socket))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { process, socket })
    }

    /// Sends the input, and waits for the output and for the child's end.
    pub fn exchange(self, input: &[u8]) -> Result<Vec<u8>, Stop> {
        let Self {
            mut process,
            socket,
        } = self;
        let output = send(&socket, input).and_then(|()| receive(&socket));
        drop(socket);
        let status = process.wait().ok();
        let signal = status.and_then(|status| Signal::from_named_raw(status.signal()?));
        output.map_err(|_| match signal {
            Some(Signal::XCPU) => Stop::Time,
            // Rust aborts when an allocation fails.
            Some(Signal::ABORT) => Stop::Memory,
            _ => Stop::Other(status),
        })
    }
}

/// Whether starting the executable again would load `work`. A library that was loaded at run time,
/// as by a JVM, would be missing from the child, which would then run the program's own `main`.
fn is_in_executable(work: Work) -> io::Result<bool> {
    // The fields 26 and 27 are `startcode` and `endcode`. Field 2 is a name in brackets.
    let stat = fs::read_to_string("/proc/self/stat")?;
    let from_third = stat.rsplit(')').next().unwrap_or_default();
    let field = |number: usize| from_third.split_whitespace().nth(number - 3)?.parse().ok();
    let code = field(26).unwrap_or(0)..field(27).unwrap_or(0);
    Ok(code.contains(&(work as usize)))
}

pub(super) fn is_child_for(job: &str) -> bool {
    env::var_os(JOB_VARIABLE).is_some_and(|name| name == job)
}

/// The child's side: it limits itself, answers one input, and exits.
pub(super) fn serve(work: Work, processor_seconds: u64, memory_bytes: u64) -> ! {
    let answer = || -> io::Result<()> {
        // Reaching a limit is an expected end, which should leave no core dump.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        // The soft limit sends SIGXCPU. The hard one kills a program that ignores that signal.
        lower_limit(Resource::Cpu, processor_seconds, processor_seconds + 1)?;
        lower_limit(Resource::Data, memory_bytes, memory_bytes)?;
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        send(&socket, &work(&receive(&socket)?))
    };
    // A panic that left this function would abort, and be taken for a lack of memory.
    let answered = panic::catch_unwind(answer).is_ok_and(|sent| sent.is_ok());
    process::exit(i32::from(!answered))
}

/// A process may not raise its hard limit, so one that is lower already is kept.
fn lower_limit(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let inherited = getrlimit(resource).maximum.unwrap_or(u64::MAX);
    let limit = Rlimit {
        current: Some(soft.min(inherited)),
        maximum: Some(hard.min(inherited)),
    };
    Ok(setrlimit(resource, limit)?)
}

fn send(mut socket: &UnixStream, message: &[u8]) -> io::Result<()> {
    socket.write_all(&message.len().to_ne_bytes())?;
    socket.write_all(message)
}

fn receive(mut socket: &UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length)?;
    let mut message = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut message)?;
    Ok(message)
}
