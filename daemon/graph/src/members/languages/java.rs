use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Rules, lowered};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| lowered("prelude.java", include_str!("java.prelude")));

pub(super) static RULES: Rules = Rules {
    has_overloads: true,
    checks_arity: true,
    call_member: None,
    sequence: "__Array",
    top_type: "Object",
    ..Rules::new(Some("java"), &PRELUDE)
};
