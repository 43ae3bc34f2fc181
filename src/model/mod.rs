//! The data that passes between the folders. Nothing here can hold message text.

pub mod board;
pub mod event;
pub mod fact;
pub mod inventory;
pub mod pid_file;
pub mod problem;
