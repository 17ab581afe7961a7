//! Agents' notes, through the real server and on both back ends.

mod durability;
mod moves;
mod on_qdrant;
mod served;
mod sources;
mod support;
mod transfer;
