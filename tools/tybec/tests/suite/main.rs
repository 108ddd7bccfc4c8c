//! End-to-end tests. Those that need a program other than a C compiler are ignored; `scripts/test` runs all.

mod command_line;
mod data;
mod designs;
mod devices;
mod diagnostics;
mod editor;
mod examples;
mod explore;
mod fixed;
mod floats;
mod hardware;
mod incremental;
mod iteration;
mod kernels;
mod lanes;
mod limits;
mod names;
mod operations;
mod originals;
mod project;
mod random;
mod shell;
mod sparse;
mod support;
mod units;
