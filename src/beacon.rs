//! Measuring round trips to server regions.
