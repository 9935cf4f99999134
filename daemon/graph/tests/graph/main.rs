//! Each test is a small project and what must be true of it.

mod js_resolution;
mod js_symbols;
mod project;
