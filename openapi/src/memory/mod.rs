//! Lessons, concepts, notes, context and instructions.
