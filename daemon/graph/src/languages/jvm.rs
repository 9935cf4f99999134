//! Recognises the classes that a JVM build may generate.

/// The prefixes and suffixes of the class names that annotation processors and build steps generate.
const GENERATED_STARTS: [&str; 5] = ["AutoValue", "Dagger", "Immutable", "Hilt", "Q"];
const GENERATED_ENDS: [&str; 12] = [
    "R",
    "BuildConfig",
    "Binding",
    "Builder",
    "Grpc",
    "Impl",
    "Lexer",
    "Parser",
    "Proto",
    "Protos",
    "Visitor",
    "Listener",
];

pub(super) fn may_be_generated(class: &str) -> bool {
    class.contains('_')
        || GENERATED_STARTS.iter().any(|start| class.starts_with(start))
        || GENERATED_ENDS.iter().any(|end| class.ends_with(end))
}
