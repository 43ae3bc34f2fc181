//! What can hide activity.

/// A longer record is skipped.
pub const MAX_RECORD: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    /// With the system's reason.
    UnreadableLog(String),
    UnreadableFolder(String),
    Link,
    Compressed,
    /// A log in a layout that an older version of the agent wrote.
    OldLayout,
    /// A followed log has grown by many records in a row whose types are not known.
    Drift,
    Damaged,
    TooLong,
    TooDeep,
}
