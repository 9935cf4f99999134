//! The rules for looking up members in Rust.

use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Order, Rules, parse_prelude};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| parse_prelude("prelude.rs", include_str!("rust.prelude")));

pub(super) static RULES: Rules = Rules {
    order: Order::NearestFirst,
    has_extensions: true,
    overrides_statics: true,
    passes_receivers: true,
    checks_arity: true,
    has_star_imports_of_types: true,
    root_type: "__Any",
    field_prefix: Some('.'),
    dereference: Some("Target"),
    ..Rules::new(Some("rust"), &PRELUDE)
};
