//! Tests how imports are resolved and followed. Each test is a small project and what must be true of it.

mod components;
mod frameworks;
mod go;
mod java;
mod js_resolution;
mod js_symbols;
mod other_languages;
mod project;
mod python;
mod rust;
