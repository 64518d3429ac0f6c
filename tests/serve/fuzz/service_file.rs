//! `service.ron`. No hand-off is built from it, so no file or address that it names is touched.

use bevy_wonder::{matchmaking::Queues, service::ServiceConfig};

use super::{assert_points_into, fuzz, mutation::mutated};

const FILES: [&str; 4] = [
    r#"(limits: (max_connections: 200, player_requests_per_second: 20, ticket_idle_seconds: 30),
signed_pings: (max_lifetime_seconds: 60,
platform_keys: ["wonder-public:cEjo-FYxF4jnskR-ByeLR4w_PIna7eo-GOelCHqEi14"]))"#,
    r#"(handoff: (webhook: (url: "https://backend.example:8443/matches", authority_file: "ca.crt"),
tokens: (format: Jwt, lifetime_seconds: 60), timeout_seconds: 5, attempts: 3, pause_seconds: 1))"#,
    r#"(handoff: (fleet: (lease_seconds: 3600, servers: [
(name: "a", region: "eu", address: "127.0.0.1:1", desk: "127.0.0.1:2", tags: {"build": "1"}),
(name: "b", region: "us", address: "[::1]:3", desk: "[::1]:4", capacity: 2)]),
tokens: (format: Netcode, protocol_id: 7, connection_timeout_seconds: 15)))"#,
    r#"(handoff: (time_limit_seconds: 30, agones: (desk: (port_name: "desk", address: Public),
clusters: [(region: "eu", endpoint: "https://allocator.example:443", namespace: "games",
authority_file: "a", certificate_file: "b", key_file: "c",
labels: {"fleet": "arena"}, labels_from_tags: {"version": "build"})])))"#,
];

#[test]
fn each_error_and_warning_points_into_the_file() {
    let queues = Queues::built_in();
    for file in FILES {
        ServiceConfig::from_ron(file).unwrap();
    }
    fuzz("service.ron", 1000, mutated(&FILES), |file| {
        let config = ServiceConfig::from_ron(&file);
        let Ok(config) = config.inspect_err(|error| assert_points_into(&file, error)) else {
            return false;
        };
        assert!(config.verifier().is_none() || file.contains("platform_keys"));
        for queues in [None, Some(&queues)] {
            let warnings = ServiceConfig::lint(file.as_bytes(), queues).unwrap();
            warnings.iter().for_each(|it| assert_points_into(&file, it));
        }
        true
    });
}
