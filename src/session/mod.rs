//! Facts → events and states, once for all agents. Nothing here knows JSON, a file or an agent's name.

mod actor;
mod calls;
mod changes;
mod demand;
mod state;
mod subagents;
mod tracker;

pub use actor::ActorState;
pub use changes::Changes;
pub use demand::{Demand, Events};
pub use state::{Evidence, STAMP_SLACK, Workers, judge};
pub use subagents::{Spawn, Subagents};
pub use tracker::{Dates, Tracker};
