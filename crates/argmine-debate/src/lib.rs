//! From posts to a debate: its claims, each post's stance, the reasons on each side, and the report.

mod built_in;
mod cache;
pub mod claims;
mod corpus;
mod judge;
mod mine;
pub mod reasons;
mod report;
mod rows;
mod summary;
mod telling;

pub use built_in::{REASONS, ROLES, STANCE, runtime};
pub use judge::gives_reason;
pub use mine::{Debate, Settings};
pub use summary::Summary;
