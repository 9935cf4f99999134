//! Whether a reference still fits what it names.
