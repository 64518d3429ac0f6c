//! Runs a function in a child process whose processor time and memory the kernel limits.
//!
//! A small file can cost a compiler or a parser minutes and gigabytes. Neither Cranelift nor the HOCON
//! parser can be metered or interrupted, and a thread cannot be stopped from outside. A process can.
//! The child is this same program, started again, so there is nothing else to install.

use std::{
    process::ExitStatus,
    sync::atomic::{AtomicBool, Ordering},
};

#[cfg(target_os = "linux")]
use super::process::{self, Stop};

/// The kernel counts this limit in whole seconds.
const PROCESSOR_SECONDS: u64 = 2;
const MEMORY_MIB: u64 = 200;

/// A function from bytes to bytes that may cost too much to run in this process.
#[derive(Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Job {
    name: &'static str,
    work: fn(&[u8]) -> Vec<u8>,
    registered: AtomicBool,
}

/// Why a [`Job`] gave no output. `Display` is the rest of a sentence whose subject is the work.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// It reached the limit on processor time.
    #[error("takes more than {PROCESSOR_SECONDS} seconds of processor time")]
    Time,
    /// It reached the limit on memory.
    #[error("takes more than {MEMORY_MIB} MiB of memory")]
    Memory,
    /// It panicked, or something else ended its process.
    #[error("ended without a result{}", .0.map(|it| format!(" ({it})")).unwrap_or_default())]
    Crashed(Option<ExitStatus>),
}

impl Job {
    /// `name` must differ from that of every other job in the program.
    pub const fn new(name: &'static str, work: fn(&[u8]) -> Vec<u8>) -> Self {
        Self {
            name,
            work,
            registered: AtomicBool::new(false),
        }
    }

    /// Call this as the program starts, before it does anything else.
    ///
    /// In a child that was started for this job, it does the work and exits.
    pub fn register(&self) {
        #[cfg(target_os = "linux")]
        if process::is_child_for(self.name) {
            process::serve(self.work, PROCESSOR_SECONDS, MEMORY_MIB << 20);
        }
        self.registered.store(true, Ordering::Relaxed);
    }

    /// Does the work in a child process, and waits for its output.
    ///
    /// Where no such child can be started, the work is done in this process, without limits.
    pub fn run(&self, input: &[u8]) -> Result<Vec<u8>, JobError> {
        // A program that has not registered the job would run its own `main` in the child.
        #[cfg(target_os = "linux")]
        if self.registered.load(Ordering::Relaxed) {
            match process::Child::start(self.name, self.work) {
                Ok(child) => {
                    return child.exchange(input).map_err(|stop| match stop {
                        Stop::Time => JobError::Time,
                        Stop::Memory => JobError::Memory,
                        Stop::Other(status) => JobError::Crashed(status),
                    });
                }
                Err(error) => tracing::warn!(
                    job = self.name,
                    "cannot start a child process, so time and memory are not limited: {error}"
                ),
            }
        }
        Ok((self.work)(input))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_is_not_registered_runs_in_this_process() {
        let job = Job::new("process id", |_| std::process::id().to_le_bytes().into());
        assert_eq!(job.run(&[]).unwrap(), std::process::id().to_le_bytes());
    }
}
