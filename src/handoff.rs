//! From a match to a game server.
