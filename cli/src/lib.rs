//! The `reslink` command: arguments, presentation and exit codes. It is a library so that the Python package can
//! install it too.

mod cli;
mod commands;
mod config;
mod console;
mod exit;
mod logs;
mod show;
mod signals;

pub use cli::main;
