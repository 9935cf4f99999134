use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Rules, lowered};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| lowered("prelude.d.ts", include_str!("typescript.prelude")));

pub(super) static RULES: Rules = Rules { sequence: "Array", ..Rules::new(None, &PRELUDE) };
