//! The progress log of long work, and its dashboard.
