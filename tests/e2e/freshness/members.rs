//! The same for the uses of a method and the calls that an edit broke. These depend on the types in files that were
//! not edited, so the edits here are small: one base, return type, field or parameter at a time.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{answer, pick, seeds};
use crate::support::{Repo, World, column};

/// Each has a file of its own. The first is an interface.
const TYPES: [&str; 4] = ["Base", "Cart", "Order", "Stock"];
const METHODS: [&str; 2] = ["open", "seal"];

/// What a type's file says, in any language.
#[derive(Default)]
struct Shape {
    name: &'static str,
    parent: Option<&'static str>,
    implements: bool,
    /// Each method, and whether it takes a parameter.
    methods: BTreeMap<&'static str, bool>,
    /// The types of the field `part`, of what `follow()` returns, and of the parameter `it` of the file's function.
    part: &'static str,
    follow: &'static str,
    it: &'static str,
    /// The body of that function. The type of its parameter `thing` is not known.
    calls: [String; 4],
    blank_lines: usize,
}

impl Shape {
    const ASPECTS: u8 = 12;

    fn new(name: &'static str, rng: &mut Rng) -> Self {
        let mut shape = Self { name, methods: METHODS.map(|method| (method, false)).into(), ..Self::default() };
        (0..Self::ASPECTS).for_each(|aspect| shape.change(aspect, rng));
        shape
    }

    fn change(&mut self, aspect: u8, rng: &mut Rng) {
        let (other, method) = (pick(rng, &TYPES), pick(rng, &METHODS));
        match aspect {
            0 => self.parent = Some(other).filter(|it| ![self.name, TYPES[0]].contains(it) && !self.is_interface()),
            1 => self.implements = rng.bool() && !self.is_interface(),
            2 if self.methods.remove(method).is_some() => {}
            2 | 3 => _ = self.methods.insert(method, self.methods.get(method) == Some(&false)),
            4 => self.part = other,
            5 => self.follow = other,
            6 => self.it = other,
            7 => self.blank_lines = rng.usize(..3),
            _ => {
                let receiver = pick(rng, &["it", "it", "it.follow()", "it.part", "it.follow().part", "thing"]);
                self.calls[usize::from(aspect) - 8] = format!("{receiver}.{method}({})", pick(rng, &["", "", "1"]));
            }
        }
    }

    fn is_interface(&self) -> bool {
        self.name == TYPES[0]
    }

    fn imports(&self, line: fn(&str) -> String) -> String {
        TYPES.into_iter().filter(|&other| other != self.name).map(|other| line(other) + "\n").collect()
    }

    fn methods(&self, parameter: &str, line: impl Fn(&str, &str) -> String) -> String {
        self.methods.iter().map(|(name, &takes)| line(name, if takes { parameter } else { "" }) + "\n").collect()
    }

    fn parent(&self, spell: impl Fn(&str) -> String) -> String {
        self.parent.map(spell).unwrap_or_default()
    }

    /// The head of the type in TypeScript and Java.
    fn head(&self) -> String {
        let keyword = if self.is_interface() { "interface" } else { "class" };
        let implements = if self.implements { " implements Base" } else { "" };
        format!("{keyword} {}{}{implements}", self.name, self.parent(|it| format!(" extends {it}")))
    }
}

struct Language {
    /// The files that do not change, as a fixture.
    project: &'static str,
    path: fn(&str) -> String,
    source: fn(&Shape) -> String,
}

const TYPESCRIPT: Language = Language {
    project: "",
    path: |name| format!("src/{name}.ts"),
    source: |shape| {
        let Shape { name, part, follow, it, .. } = shape;
        let body = if shape.is_interface() { "" } else { " { throw 0 }" };
        format!(
            "{}export {} {{\npart: {part}\nfollow(): {follow}{body}\n{}}}\n\
             export function use{name}(it: {it}, thing: any) {{\n{}\n}}\n",
            shape.imports(|other| format!("import {{ {other} }} from './{other}'")),
            shape.head(),
            shape.methods("count: number", |method, parameter| format!("{method}({parameter}): void{body}")),
            shape.calls.join("\n"),
        )
    },
};

const PYTHON: Language = Language {
    project: "--- shop/__init__.py",
    path: |name| format!("shop/{}.py", name.to_lowercase()),
    source: |shape| {
        let Shape { name, part, follow, it, .. } = shape;
        let bases: Vec<_> = shape.parent.into_iter().chain(shape.implements.then_some("Base")).collect();
        format!(
            "{}class {name}({}):\n  part: '{part}'\n  def follow(self) -> '{follow}': ...\n{}\
             def use(it: {it}, thing):\n  {}\n",
            shape.imports(|other| format!("from .{} import {other}", other.to_lowercase())),
            bases.join(", "),
            shape.methods(", count", |method, parameter| format!("  def {method}(self{parameter}): ...")),
            shape.calls.join("\n  "),
        )
    },
};

const GO: Language = Language {
    project: "--- go.mod\nmodule shop",
    path: |name| format!("{}.go", name.to_lowercase()),
    source: |shape| {
        let Shape { name, part, follow, it, .. } = shape;
        let declaration = if shape.is_interface() {
            let methods = shape.methods("count int", |method, parameter| format!("{method}({parameter})"));
            // With `follow` in it too, hardly any type would fulfil it.
            format!("type Base interface {{\n{methods}}}\n")
        } else {
            format!(
                "type {name} struct {{\n{}part *{part}\n}}\nfunc (own {name}) follow() {follow} {{ panic(0) }}\n{}",
                shape.parent(|parent| format!("*{parent}\n")),
                shape.methods("count int", |method, parameter| format!("func (own {name}) {method}({parameter}) {{}}")),
            )
        };
        format!(
            "package shop\nimport \"x.org/lib\"\n{declaration}\
             func use{name}(it {it}) {{\nthing := lib.Wrap(it)\n{}\n}}\n",
            shape.calls.join("\n"),
        )
    },
};

const RUST: Language = Language {
    project: "--- Cargo.toml\npackage = { name = 'shop', edition = '2021' }\ndependencies.lib = '1'\n\
              --- src/lib.rs\nmod base;\nmod cart;\nmod order;\nmod stock;",
    path: |name| format!("src/{}.rs", name.to_lowercase()),
    source: |shape| {
        let boxed = |name| format!("Box<{}{name}>", if name == TYPES[0] { "dyn " } else { "" });
        let (name, part, follow, it) = (shape.name, boxed(shape.part), boxed(shape.follow), boxed(shape.it));
        let (head, visibility, body) = match (shape.is_interface(), shape.implements) {
            (true, _) => ("pub trait Base".into(), "", ";"),
            (_, true) => {
                (format!("pub struct {name} {{ pub part: {part} }}\nimpl Base for {name}"), "", " { loop {} }")
            }
            _ => (format!("pub struct {name} {{ pub part: {part} }}\nimpl {name}"), "pub ", " { loop {} }"),
        };
        format!(
            "{}{head} {{\n{visibility}fn follow(&self) -> {follow}{body}\n{}}}\n{}\
             pub fn run(it: {it}) {{\nlet thing = lib::wrap(&it);\n{};\n}}\n",
            shape.imports(|other| format!("use crate::{}::{other};", other.to_lowercase())),
            shape
                .methods(", count: u8", |method, parameter| format!("{visibility}fn {method}(&self{parameter}){body}")),
            shape.parent(|parent| format!(
                "impl std::ops::Deref for {name} {{\ntype Target = {parent};\n\
                 fn deref(&self) -> &{parent} {{ loop {{}} }}\n}}\n"
            )),
            shape.calls.join(";\n"),
        )
    },
};

const JAVA: Language = Language {
    project: "",
    path: |name| format!("src/main/java/shop/{name}.java"),
    source: |shape| {
        let Shape { part, follow, it, .. } = shape;
        let body = if shape.is_interface() { ";" } else { " { throw null; }" };
        format!(
            "package shop;\nimport lib.Lib;\npublic {} {{\n{part} part = null;\npublic {follow} follow(){body}\n{}\
             static void use({it} it) {{\nvar thing = Lib.wrap(it);\n{};\n}}\n}}\n",
            shape.head(),
            shape.methods("int count", |method, parameter| format!("public void {method}({parameter}){body}")),
            shape.calls.join(";\n"),
        )
    },
};

fn write(repo: &Repo, language: &Language, shape: &Shape) {
    repo.write(&(language.path)(shape.name), "\n".repeat(shape.blank_lines) + &(language.source)(shape));
}

fn change_something(repo: &Repo, rng: &mut Rng, language: &Language, shapes: &mut [Shape]) {
    let shape = &mut shapes[rng.usize(..shapes.len())];
    let path = (language.path)(shape.name);
    match rng.u8(..24) {
        0 if repo.path(&path).exists() => repo.remove(&path),
        1 => repo.write(&path, (language.source)(shape) + "half typed ( {\n"),
        2 => _ = repo.git(&["reset", "-q", "--hard"]),
        3..6 => {
            shapes.iter().for_each(|shape| write(repo, language, shape));
            repo.commit("Save");
        }
        roll => {
            // Only a change of the methods gives `check` something to find.
            shape.change(if roll < 11 { rng.u8(2..4) } else { rng.u8(..Shape::ASPECTS) }, rng);
            write(repo, language, shape);
        }
    }
}

fn check(language: &Language) {
    let mut seen = BTreeMap::<String, usize>::new();
    for seed in seeds(1) {
        let (world, mut rng) = (World::new(), Rng::with_seed(seed));
        let repo = world.repo(language.project);
        let mut shapes = TYPES.map(|name| Shape::new(name, &mut rng));
        shapes.iter().for_each(|shape| write(&repo, language, shape));
        repo.commit("Fill");
        for step in 0..40 {
            (0..rng.u8(1..3)).for_each(|_| change_something(&repo, &mut rng, language, &mut shapes));
            let owner = pick(&mut rng, &TYPES);
            let target = format!("{}#{owner}.{}", (language.path)(owner), pick(&mut rng, &METHODS));
            let mut questions = [&["blast", &target][..], &["check"]];
            rng.shuffle(&mut questions);
            for question in questions {
                let kept = answer(&repo, question, &[]);
                assert_eq!(kept, answer(&repo, question, &["--no-daemon"]), "seed {seed}, step {step}, {question:?}");
                let list = |key: &str| kept.2[key].as_array().into_iter().flatten();
                let uses =
                    list("impacts").filter(|it| it["uses"].is_array()).flat_map(|it| column(&it["uses"], "kind"));
                let problems = list("problems").map(|it| it["kind"].as_str().unwrap().to_owned());
                for kind in uses.chain(problems).chain(list("possible").map(|_| "possible".to_owned())) {
                    *seen.entry(kind).or_default() += 1;
                }
            }
        }
    }
    for kind in ["bound", "dispatched", "possible", "missing-member", "too-few-arguments"] {
        assert!(seen.contains_key(kind), "no answer had `{kind}`, so the projects prove too little: {seen:?}");
    }
}

#[test]
fn typescript_members_are_never_stale() {
    check(&TYPESCRIPT);
}

#[test]
fn python_members_are_never_stale() {
    check(&PYTHON);
}

#[test]
fn go_members_are_never_stale() {
    check(&GO);
}

#[test]
fn rust_members_are_never_stale() {
    check(&RUST);
}

#[test]
fn java_members_are_never_stale() {
    check(&JAVA);
}
