//! From posts to a debate: its claims, each post's stance, the reasons on each side, and the report.

pub mod answers;
mod built_in;
mod cache;
pub mod claims;
mod corpus;
mod judge;
pub mod llm;
mod mine;
pub mod project;
pub mod reasons;
mod reopen;
mod report;
mod rows;
mod screen;
mod settings;
mod shares;
mod summary;
mod telling;

pub use built_in::{REASONS, ROLES, STANCE, runtime};
pub use judge::gives_reason;
pub use mine::Debate;
pub use settings::Settings;
pub use shares::{Corrected, Share};
pub use summary::Summary;
