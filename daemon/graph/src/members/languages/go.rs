//! The rules for looking up members in Go.

use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Order, Rules, parse_prelude};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| parse_prelude("prelude.go", include_str!("go.prelude")));

pub(super) static RULES: Rules = Rules {
    order: Order::NearestFirst,
    has_extensions: true,
    has_implicit_interfaces: true,
    has_build_variants: true,
    passes_receivers: true,
    checks_arity: true,
    spreads_results: true,
    sequence: "__Slice",
    ..Rules::new(Some("go"), &PRELUDE)
};
