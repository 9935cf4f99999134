//! Each language through the real binaries.
