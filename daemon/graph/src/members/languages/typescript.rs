//! The rules for looking up members in JavaScript and TypeScript.

use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Rules, parse_prelude};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| parse_prelude("prelude.d.ts", include_str!("typescript.prelude")));

pub(super) static RULES: Rules = Rules {
    has_one_base: true,
    separates_statics: true,
    sequence: "Array",
    root_type: "Object",
    index_member: Some("__index"),
    function_type: "__Function",
    ..Rules::new(None, &PRELUDE)
};
