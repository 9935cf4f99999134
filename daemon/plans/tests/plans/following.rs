use std::sync::Arc;

use nexus_plans::citation::split;
use nexus_plans::follow::{LaterVersion, Source};

const OLD: &str = "// Sums.
export function total(lines: number[]) {
  const sum = lines.reduce((a, b) => a + b, 0)
  return Math.round(sum)
}
class Cart {
  add(item: string) {
    this.items.push(item)
  }
  clear() {}
}
";

/// The old file comes first; the others are new.
struct Now(Vec<Arc<Source>>);

impl LaterVersion for Now {
    fn successor(&self, path: &str) -> Option<Arc<Source>> {
        self.0.iter().find(|source| source.path == path).cloned()
    }

    fn gaining(&self, line: &str) -> Vec<Arc<Source>> {
        self.0[1..].iter().filter(|source| source.has_line(line)).cloned().collect()
    }

    fn declaring(&self, name: &str) -> Vec<Arc<Source>> {
        self.0[1..].iter().filter(|source| source.declares(name)).cloned().collect()
    }
}

/// What became of an anchor in `old`, once that is `edited` and a file `b` of its language holds `new_file`.
fn outcome(old: &str, anchor: &str, edited: &str, new_file: &str) -> String {
    let (path, targets) = split(anchor).unwrap();
    let files = [(path.clone(), edited), (path.replacen('a', "b", 1), new_file)];
    let now = Now(files.map(|(path, text)| Arc::new(Source::new(&path, text.as_bytes()))).into());
    let outcome = Source::new(&path, old.as_bytes()).follow(&targets[0], &now);
    let place = outcome.now.map(|(path, target)| format!(" {}", target.spelled(&path))).unwrap_or_default();
    format!("{}{place}{}", outcome.state, if outcome.is_breaking { " breaking" } else { "" })
}

#[track_caller]
fn check(anchor: &str, edited: &str, new_file: &str, expected: &str) {
    assert_eq!(outcome(OLD, anchor, edited, new_file), expected);
}

#[test]
fn a_declaration_is_followed_whole_from_its_first_line() {
    let (total, cart) = OLD.split_at(OLD.find("class").unwrap());
    check("a.ts:2", OLD, "", "same a.ts:2");
    check("a.ts:2", &format!("{cart}{total}"), "", "moved a.ts:8");
    check("a.ts:2", &OLD.replace("(sum)", "(\n    sum, // all\n  );"), "", "same a.ts:2");
    check("a.ts:2", &OLD.replace("round", "floor"), "", "changed a.ts:2");
    check("a.ts:2", &OLD.replace("number[]", "string[]"), "", "changed a.ts:2 breaking");
    check("a.ts#total", &OLD.replace("total", "sumOf"), "", "changed a.ts:2 breaking");
    check("a.ts:2-5", cart, total, "moved b.ts:2-5");
    check("a.ts#Cart", total, &format!("export {cart}"), "moved b.ts#Cart");
    check("a.ts:2", cart, &total.replace("round", "floor"), "changed b.ts:2");
    check("a.ts:2", cart, "export const total = await fetch(url)", "gone");
}

#[test]
fn a_member_has_a_signature_of_its_own() {
    check("a.ts#Cart.add", &OLD.replace("  clear", "  size() {}\n  clear"), "", "same a.ts#Cart.add");
    check("a.ts:6", &OLD.replace("  clear", "  size() {}\n  clear"), "", "changed a.ts:6");
    check("a.ts:7", &OLD.replace("push(item)", "push(\n      item, // last\n    );"), "", "same a.ts:7");
    check("a.ts:7", &OLD.replace("item: string", "item: string, count = 1"), "", "changed a.ts:7");
    check("a.ts:7", &OLD.replace("item: string", "item: number"), "", "changed a.ts:7 breaking");
    check("a.ts#Cart.add", &OLD.replace("add(", "put("), "", "changed a.ts:7 breaking");
}

#[test]
fn lines_and_members_are_followed_by_themselves() {
    check("a.ts:4", &OLD.replace("  const sum", "  check(lines)\n  const sum"), "", "moved a.ts:5");
    check("a.ts:4", &OLD.replace("round", "floor"), "", "changed a.ts:4");
    check("a.ts:3-4", &OLD.replace("  return", "  log(sum)\n  return"), "", "changed a.ts:3-5");
    check("a.ts:4", &OLD.replace("  return Math.round(sum)\n", ""), "", "gone");
    check("a.ts#Cart.add", &OLD.replace("clear() {}", "reset() {}"), "", "same a.ts#Cart.add");
    check("a.ts#Cart.add", &OLD.replace("push", "unshift"), "", "changed a.ts#Cart.add");
    check("a.ts#Cart.clear", &OLD.replace("clear() {}", "reset(all) {}"), "", "gone");
    check("a.ts:1-11", &OLD.replace("push", "unshift"), "", "changed a.ts:1-11");
    check("a.ts:40", OLD, "", "gone");
}

#[test]
fn text_that_does_not_parse_is_followed_by_its_lines() {
    check("a.ts:2", &format!("const = {{\n{OLD}"), "", "moved a.ts:3");
    check("a.txt:2", &OLD.replace("round", "floor"), "", "changed a.txt:2");
}

/// For each language: a path, the text before a declaration, its header, the rest of it, and the text after it.
const DECORATED: [[&str; 5]; 8] = [
    [
        "a.py",
        "",
        "# Cached.\n@cache\n@route(\n    '/total',\n    total=1,\n)\n@login\n",
        "def NAME(lines):\n    return NAME_of(lines) + shipping(lines)\n",
        "",
    ],
    [
        "a.py",
        "class Cart:\n",
        "    # Cached.\n    @cache\n    @total.setter\n",
        "    def NAME(self):\n        return NAME_of(self.lines) + shipping(self)\n",
        "",
    ],
    [
        "a.ts",
        "",
        "/**\n * Shown.\n */\n@Sealed\n@Component({\n  name: 'total',\n})\n",
        "export class NAME {\n  lines = NAME_of(shipping)\n}\n",
        "",
    ],
    [
        "a.ts",
        "class Cart {\n",
        "  /** Shown. */\n  @Get()\n  @Cached()\n",
        "  NAME() {\n    return NAME_of(this.lines) + shipping(this)\n  }\n",
        "}\n",
    ],
    [
        "a.rs",
        "",
        "/// Shown.\n///\n#[derive(Debug)]\n#[serde(\n    total,\n)]\n#[repr(C)]\n",
        "pub struct NAME {\n    lines: Vec<NAME_line>,\n}\n",
        "",
    ],
    [
        "a.rs",
        "struct Cart;\nimpl Cart {\n",
        "    /// Shown.\n    #[inline]\n    #[must_use]\n",
        "    pub fn NAME(&self) -> u32 {\n        NAME_of(self) + shipping(self)\n    }\n",
        "}\n",
    ],
    [
        "a.java",
        "class Cart {\n",
        "  /** Shown. */\n  @Override\n  @Deprecated\n",
        "  public int NAME() {\n    return NAME_of(lines) + shipping(lines);\n  }\n",
        "}\n",
    ],
    [
        "a.cs",
        "class Cart {\n",
        "  /// Shown.\n  [Obsolete]\n  [Route(\"total\")]\n",
        "  public int NAME() {\n    return NAME_of(lines) + shipping(lines);\n  }\n",
        "}\n",
    ],
];

#[test]
fn a_line_above_a_name_is_followed_with_its_own_declaration() {
    for [path, before, header, rest, after] in DECORATED {
        let [total, other] = ["total", "other"].map(|name| format!("{header}{}\n", rest.replace("NAME", name)));
        let file = |declarations: &[&str]| format!("{before}{}{after}", declarations.concat());
        let (old, first, shift) = (file(&[&total]), before.lines().count() + 1, other.lines().count());
        for line in first..=first + header.lines().count() {
            let anchor = format!("{path}:{line}");
            let outcome = |edited: &str| outcome(&old, &anchor, edited, "");
            assert_eq!(outcome(&old), format!("same {anchor}"), "{old}");
            assert_eq!(outcome(&file(&[&total, &other])), format!("same {anchor}"), "{old}");
            assert_eq!(outcome(&file(&[&other, &total])), format!("moved {path}:{}", line + shift), "{old}");
            let edited = outcome(&file(&[&other, &total.replace("shipping", "postage").replace("Vec", "Box")]));
            assert_eq!(edited.split(' ').nth(1).unwrap_or_default(), format!("{path}:{}", line + shift), "{old}");
        }
    }
}

#[test]
fn a_decorator_keeps_its_own_line_among_others() {
    let old = "# Sums.\n@cache\n@login\ndef total(lines):\n    return sum(line.price for line in lines)\n";
    let places =
        |edited: &str, new_file: &str| [1, 2, 3, 4].map(|line| outcome(old, &format!("a.py:{line}"), edited, new_file));
    let added = old.replace("@cache", "@trace\n@cache");
    assert_eq!(places(&added, ""), ["same a.py:1", "changed a.py:3", "changed a.py:4", "changed a.py:5"]);
    let swapped = old.replace("@cache\n@login", "@login\n@cache");
    assert_eq!(places(&swapped, ""), ["same a.py:1", "changed a.py:3", "changed a.py:2", "changed a.py:4"]);
    let removed = old.replace("@login\n", "");
    assert_eq!(places(&removed, ""), ["same a.py:1", "changed a.py:2", "changed a.py:3", "changed a.py:3"]);
    assert_eq!(places("", old), ["moved b.py:1", "moved b.py:2", "moved b.py:3", "moved b.py:4"]);
    assert_eq!(places("@cache\n@login\ndef other():\n    pass\n", "")[1..], ["gone"; 3]);
    assert_eq!(outcome("def total():\n    pass\n", "a.py:1", "@cache\ndef total():\n    pass\n", ""), "changed a.py:2");
}
