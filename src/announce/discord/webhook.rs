//! A webhook's URL, and the request target that Discord's API wants for it.

use std::{fmt, net::IpAddr, str::FromStr};

use ureq::http::Uri;

/// Discord's current and former domain. Its test clients copy URLs with a subdomain of either.
const DISCORD_DOMAINS: [&str; 2] = ["discord.com", "discordapp.com"];

/// The URL of a Discord webhook. Whoever has it can post, so `Debug` shows nothing of it.
///
/// It parses from an `https://` URL, or from an `http://` one with a loopback address.
#[derive(Clone)]
pub struct Webhook {
    /// The scheme, host and port.
    pub(super) origin: String,
    /// The path and query to request. It holds the webhook's token.
    pub(super) secret_target: String,
    pub(super) is_loopback: bool,
}

impl FromStr for Webhook {
    type Err = InvalidWebhook;

    fn from_str(url: &str) -> Result<Self, InvalidWebhook> {
        let url = url.trim_start_matches('\u{feff}').trim();
        let url: Uri = url.parse().map_err(|_| InvalidWebhook)?;
        let (scheme, authority) = (url.scheme_str().zip(url.authority())).ok_or(InvalidWebhook)?;
        let address = authority.host().trim_matches(['[', ']']).parse();
        let is_loopback = address.is_ok_and(|address: IpAddr| address.is_loopback());
        if !(scheme == "https" || (scheme == "http" && is_loopback)) {
            return Err(InvalidWebhook);
        }
        let secret_target = discord_target(&url).unwrap_or_else(|| match url.query() {
            Some(query) => format!("{}?{query}", url.path()),
            None => url.path().to_owned(),
        });
        Ok(Self {
            origin: format!("{scheme}://{authority}"),
            secret_target,
            is_loopback,
        })
    }
}

/// The target for a webhook at Discord itself, or `None` for a relay, whose URL is used as given.
///
/// A copied URL names no API version, which means version 6. That version gives `retry_after` in
/// milliseconds, and later ones in seconds. Without `wait=true`, Discord reports success before it
/// has saved the message.
fn discord_target(url: &Uri) -> Option<String> {
    let host = url.host()?.to_ascii_lowercase();
    let is_under = |domain: &&str| host == *domain || host.ends_with(&format!(".{domain}"));
    DISCORD_DOMAINS.into_iter().find(is_under)?;

    let (_, id_and_token) = url.path().split_once("/webhooks/")?;
    let mut query: Vec<&str> = url.query().unwrap_or_default().split('&').collect();
    query.retain(|pair| !pair.is_empty() && !pair.starts_with("wait="));
    query.push("wait=true");
    let query = query.join("&");
    Some(format!("/api/v10/webhooks/{id_and_token}?{query}"))
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Webhook").finish_non_exhaustive()
    }
}

/// A text is not a [`Webhook`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a webhook is an https:// URL, as Discord's \"Copy Webhook URL\" gives it")]
#[non_exhaustive]
pub struct InvalidWebhook;

#[cfg(test)]
mod tests {
    use super::*;

    fn requested(url: &str) -> String {
        let webhook: Webhook = url.parse().unwrap();
        webhook.origin + &webhook.secret_target
    }

    #[test]
    fn discord_is_asked_for_version_10_and_a_confirmation() {
        for (given, expected) in [
            (
                "https://discord.com/api/webhooks/1/t",
                "https://discord.com/api/v10/webhooks/1/t?wait=true",
            ),
            (
                "https://canary.DiscordApp.com/api/v6/webhooks/1/t?wait=false&thread_id=7",
                "https://canary.DiscordApp.com/api/v10/webhooks/1/t?thread_id=7&wait=true",
            ),
        ] {
            assert_eq!(requested(given), expected);
        }
    }

    #[test]
    fn a_relays_url_is_used_as_given() {
        for url in [
            "https://relay.example:8443/api/webhooks/1/t?key=k",
            "https://discord.com.example/api/webhooks/1/t",
        ] {
            assert_eq!(requested(url), url);
        }
    }
}
