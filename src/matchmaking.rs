//! Competitive matchmaking by latency, skill and party.
