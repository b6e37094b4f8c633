//! Tests of the real binary, in one program so that it is linked once.

mod access;
mod cli;
mod console;
mod diff;
mod eval;
mod formats;
mod headless;
mod lab;
mod layout;
mod lint;
mod model;
mod model_console;
mod model_faults;
mod real_software;
mod snapshot;
mod support;
