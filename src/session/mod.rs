//! Facts → events and states, once for all agents. Nothing here knows JSON, a file or an agent's name.

mod calls;
mod changes;
mod demand;
mod kin;
mod shown;
mod standing;
mod state;
mod tracker;

pub use changes::Changes;
pub use demand::{Demand, Events};
pub use kin::{Kin, Spawn};
pub use shown::Shown;
pub use standing::Standing;
pub use state::{Evidence, Life, Row, judge};
pub use tracker::{Census, Tracker};
