//! One suite for every kind of database.
