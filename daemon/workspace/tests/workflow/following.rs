use std::sync::Arc;

use nexus_workspace::workflow::citation::split;
use nexus_workspace::workflow::follow::{Later, Source};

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

impl Later for Now {
    fn successor(&self, _: &str) -> Option<Arc<Source>> {
        self.0.first().cloned()
    }

    fn gaining(&self, line: &str) -> Vec<Arc<Source>> {
        self.0[1..].iter().filter(|it| it.has_line(line)).cloned().collect()
    }

    fn declaring(&self, name: &str) -> Vec<Arc<Source>> {
        self.0[1..].iter().filter(|it| it.declares(name)).cloned().collect()
    }
}

#[track_caller]
fn check(anchor: &str, edited: &str, new_file: &str, expected: &str) {
    let (path, targets) = split(anchor).unwrap();
    let now =
        Now(vec![Arc::new(Source::new(&path, edited.as_bytes())), Arc::new(Source::new("b.ts", new_file.as_bytes()))]);
    let fate = Source::new(&path, OLD.as_bytes()).follow(&targets[0], &now);
    let place = fate.now.map(|(path, target)| format!(" {}", target.spelled(&path))).unwrap_or_default();
    assert_eq!(format!("{}{place}{}", fate.state, if fate.is_breaking { " breaking" } else { "" }), expected);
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
fn lines_and_members_are_followed_by_themselves() {
    check("a.ts:4", &OLD.replace("  const sum", "  check(lines)\n  const sum"), "", "moved a.ts:5");
    check("a.ts:4", &OLD.replace("round", "floor"), "", "changed a.ts:4");
    check("a.ts:3-4", &OLD.replace("  return", "  log(sum)\n  return"), "", "changed a.ts:3-5");
    check("a.ts:4", &OLD.replace("  return Math.round(sum)\n", ""), "", "gone");
    check("a.ts#Cart.add", &OLD.replace("clear() {}", "reset() {}"), "", "same a.ts#Cart.add");
    check("a.ts#Cart.add", &OLD.replace("push", "unshift"), "", "changed a.ts#Cart.add");
    check("a.ts#Cart.clear", &OLD.replace("clear() {}", "reset(all) {}"), "", "gone");
    check("a.ts:1-11", &OLD.replace("push", "unshift"), "", "changed a.ts:2-11");
    check("a.ts:40", OLD, "", "gone");
}

#[test]
fn text_that_does_not_parse_is_followed_by_its_lines() {
    check("a.ts:2", &format!("const = {{\n{OLD}"), "", "moved a.ts:3");
    check("a.txt:2", &OLD.replace("round", "floor"), "", "changed a.txt:2");
}
