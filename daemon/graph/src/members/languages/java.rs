use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Conversion, Rules, lowered};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| lowered("prelude.java", include_str!("java.prelude")));

pub(super) static RULES: Rules = Rules {
    has_overloads: true,
    has_one_base: true,
    checks_arity: true,
    imports_members: true,
    infers_from_context: true,
    conversion,
    call_member: None,
    sequence: "__Array",
    top_type: "Object",
    ..Rules::new(Some("java"), &PRELUDE)
};

/// Each primitive type with its box. A number widens to those after it.
const PRIMITIVES: [(&str, &str); 8] = [
    ("boolean", "Boolean"),
    ("byte", "Byte"),
    ("short", "Short"),
    ("char", "Character"),
    ("int", "Integer"),
    ("long", "Long"),
    ("float", "Float"),
    ("double", "Double"),
];

/// The compiler widens a value before it boxes it, and takes any supertype of a box before it unboxes.
fn conversion(given: &str, wanted: &str) -> Conversion {
    let primitive = |name| PRIMITIVES.iter().position(|(primitive, _)| *primitive == name);
    let boxed = |name| PRIMITIVES.iter().position(|(_, boxed)| *boxed == name);
    let steps =
        |from: usize, to: usize| (from == to || 0 < from && from < to && wanted != "char").then(|| (to - from) as u32);
    let ranked = |rank: Option<u32>| rank.map_or(Conversion::Impossible, Conversion::Ranked);
    match (primitive(given), primitive(wanted)) {
        (Some(from), Some(to)) => ranked(steps(from, to).map(|steps| 100 - 3 * steps)),
        (None, Some(to)) => ranked(boxed(given).and_then(|from| steps(from, to)).map(|steps| u32::from(steps == 0))),
        (Some(from), None) => ranked(match wanted {
            _ if boxed(wanted) == Some(from) => Some(40),
            "Number" => (!matches!(given, "boolean" | "char")).then_some(30),
            "Comparable" | "Serializable" => Some(20),
            "Object" => Some(2),
            _ => None,
        }),
        // These are final, and the prelude gives an array no other name.
        (None, None)
            if given != wanted && (boxed(wanted).is_some() || matches!(wanted, "String" | "Class" | "__Array")) =>
        {
            Conversion::Impossible
        }
        (None, None) => Conversion::Ordinary,
    }
}
