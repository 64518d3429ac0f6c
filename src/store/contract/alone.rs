//! Tests that need a process of their own.

use std::{env, process::Command, thread};

/// Runs the calling test again in a process that `prepare` sets up, and runs `body` only there.
pub fn run_alone(prepare: impl FnOnce(&mut Command), body: impl FnOnce()) {
    if env::var_os("WONDER_TEST_ALONE").is_some() {
        return body();
    }
    // Another user can follow this link even where the program's folder is closed to them.
    let mut command = if cfg!(target_os = "linux") {
        Command::new("/proc/self/exe")
    } else {
        Command::new(env::current_exe().unwrap())
    };
    let test = thread::current().name().unwrap().to_owned();
    command.args([&test, "--exact", "--include-ignored"]);
    prepare(command.env("WONDER_TEST_ALONE", "1"));
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}
