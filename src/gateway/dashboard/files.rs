//! Serves the page's files, which are built into the binary. They hold no data, so they need no key.

use axum::{
    Router,
    http::{HeaderName, header},
    response::IntoResponse,
    routing::get,
};

use crate::gateway::state::Gateway;

/// The page loads and calls its own origin alone, runs no inline code, cannot turn a text into
/// markup, and cannot be framed.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("/dashboard/", $name), include_str!(concat!("page/", $name)))),*]
    };
}

/// Each file's path and text.
const FILES: &[(&str, &str)] = files![
    "actions.js",
    "api.js",
    "axes.js",
    "cluster.js",
    "confirmation.js",
    "dom.js",
    "drawing.js",
    "format.js",
    "health.js",
    "icon.svg",
    "layout.css",
    "leaderboard.js",
    "longest-waits.js",
    "main.js",
    "matchmaking.js",
    "offers.js",
    "place.js",
    "player-matches.js",
    "player-trades.js",
    "players.js",
    "plot.css",
    "plot.js",
    "polling.js",
    "pool.js",
    "regions.js",
    "series.js",
    "session.js",
    "sign-in.js",
    "table.js",
    "theme.css",
    "theme.js",
    "top-bar.js",
    "trading.js",
    "widgets.css",
    "widgets.js",
];

pub(super) fn routes() -> Router<Gateway> {
    let index = ("/", include_str!("page/index.html"));
    (FILES.iter().chain([&index])).fold(Router::new(), |router, &(path, text)| {
        router.route(path, get(move || async move { respond(path, text) }))
    })
}

fn respond(path: &str, text: &'static str) -> impl IntoResponse + use<> {
    let content_type = match path.rsplit_once('.') {
        Some((_, "js")) => "text/javascript; charset=utf-8",
        Some((_, "css")) => "text/css; charset=utf-8",
        Some((_, "svg")) => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    let headers: [(HeaderName, &str); _] = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        // After an upgrade, a browser must not mix old modules with new ones.
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, text)
}
