//! Measures processor time, which is steadier than the wall clock on a busy machine.

use std::{mem::MaybeUninit, time::Duration};

/// Runs `work`, and returns the time that this thread spent on it.
pub fn of_thread<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let now = || {
        let mut time = MaybeUninit::zeroed();
        // SAFETY: the pointer is to a `timespec`, which is valid when it is all zeros.
        let time = unsafe {
            libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, time.as_mut_ptr());
            time.assume_init()
        };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let start = now();
    let result = work();
    (now() - start, result)
}

/// The time of all threads of all the child processes that have ended so far.
#[cfg(feature = "cli")]
pub fn of_children() -> Duration {
    let mut usage = MaybeUninit::zeroed();
    // SAFETY: the pointer is to an `rusage`, which is valid when it is all zeros.
    let usage = unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init()
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
