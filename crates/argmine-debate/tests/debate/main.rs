//! The parts of a debate that need no model.

mod claims;
mod shares;
