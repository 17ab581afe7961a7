//! Agents' notes, through the real server and on both back ends.

mod durability;
mod sources;
mod support;
mod tools;
mod transfer;
mod visibility;
