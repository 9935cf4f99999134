//! The rules for looking up members in Python.

use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Rules, parse_prelude};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| parse_prelude("prelude.py", include_str!("python.prelude")));

pub(super) static RULES: Rules = Rules {
    overrides_statics: true,
    passes_receivers: true,
    constructor: "__init__",
    call_member: Some("__call__"),
    descriptor: Some("__get__"),
    sequence: "tuple",
    root_type: "object",
    ..Rules::new(Some("python"), &PRELUDE)
};
