//! The rules for looking up members and choosing overloads in Java.

use std::sync::LazyLock;

use nexus_syntax::Facts;

use super::{Conversion, Rules, parse_prelude};

static PRELUDE: LazyLock<Facts> = LazyLock::new(|| parse_prelude("prelude.java", include_str!("java.prelude")));

pub(super) static RULES: Rules = Rules {
    has_overloads: true,
    has_one_base: true,
    checks_arity: true,
    imports_members: true,
    has_star_imports_of_types: true,
    infers_from_context: true,
    conversion,
    call_member: None,
    sequence: "__Array",
    root_type: "Object",
    ..Rules::new(Some("java"), &PRELUDE)
};

/// Java's primitive types with their boxed classes. A numeric type widens to the types after it.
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

/// Ranks a conversion as the compiler does: widening beats boxing, and any supertype of a box beats unboxing.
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
        // Boxes, `String`, `Class` and arrays have no subtypes, so no other type fits them.
        (None, None)
            if given != wanted && (boxed(wanted).is_some() || matches!(wanted, "String" | "Class" | "__Array")) =>
        {
            Conversion::Impossible
        }
        (None, None) => Conversion::Ordinary,
    }
}
