//! `wonder keys` and `wonder beacon`.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
    time::Duration,
};

use bevy_wonder::{Clock, beacon::*};

use crate::shell::Shell;

#[test]
fn keys_from_the_tool_sign_what_its_beacon_measured() {
    let shell = Shell::new();
    let platform = shell.run("keys platform platform.key", 0);
    let device = shell.run("keys device device.key", 0);
    let certify = format!(
        "keys certify --platform platform.key --player ash --device {}",
        device.trim()
    );
    let certificate: DeviceCertificate = shell.run(&certify, 0).parse().unwrap();

    let mut beacon = shell
        .command("beacon --bind 127.0.0.1:0")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let greeting = BufReader::new(beacon.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let site = Site::region(
        "eu".parse().unwrap(),
        greeting.rsplit(' ').next().unwrap().parse().unwrap(),
    );
    let pings = Prober::default()
        .with_deadline(Duration::from_secs(10))
        .probe(&[site]);
    beacon.kill().unwrap();
    beacon.wait().unwrap();

    let key: DeviceKey = fs::read_to_string(shell.path("device.key"))
        .unwrap()
        .parse()
        .unwrap();
    let signed = key.sign(
        &certificate,
        &pings.unwrap(),
        Clock::default().now() + Duration::from_secs(60),
    );
    let verified =
        PingVerifier::new([platform.parse().unwrap()]).verify(&signed, &"ash".parse().unwrap());
    assert_eq!(verified.unwrap().pings.iter().len(), 1);
}

#[test]
fn a_secret_is_private_never_printed_and_never_overwritten() {
    let shell = Shell::new();
    let public = shell.run("keys platform platform.key", 0);
    let secret = fs::read_to_string(shell.path("platform.key")).unwrap();
    shell.says("keys platform platform.key", 2, "as a new file");
    assert_eq!(shell.run("keys public platform.key", 0), public);

    let mistake = format!(
        "keys certify --platform platform.key --player ash --device {}",
        secret.trim()
    );
    assert!(!(shell.run(&mistake, 2) + &public).contains(secret.trim()));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(
            fs::metadata(shell.path("platform.key")).unwrap().mode() & 0o777,
            0o600
        );
    }
}
