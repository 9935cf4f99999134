use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Order, Rules, lowered};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| lowered("prelude.rs", include_str!("rust.prelude")));

pub(super) static RULES: Rules = Rules {
    order: Order::NearestFirst,
    has_extensions: true,
    overrides_statics: true,
    passes_receivers: true,
    checks_arity: true,
    top_type: "__Any",
    field_mark: Some('.'),
    dereference: Some("Target"),
    ..Rules::new(Some("rust"), &PRELUDE)
};
