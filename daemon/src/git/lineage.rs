//! What became of the files that a lesson names.
