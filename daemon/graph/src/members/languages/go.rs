use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Order, Rules, lowered};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| lowered("prelude.go", include_str!("go.prelude")));

pub(super) static RULES: Rules = Rules {
    order: Order::NearestFirst,
    has_extensions: true,
    implements_by_shape: true,
    has_build_variants: true,
    passes_receivers: true,
    checks_arity: true,
    spreads_results: true,
    sequence: "__Slice",
    ..Rules::new(Some("go"), &PRELUDE)
};
