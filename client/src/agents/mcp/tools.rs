//! The tools. Each is one route, and none runs a command.
//!
//! The schemas use up the model's context in every session, so a test keeps them under 6 KB.

use nexus_api::Problem;
use reqwest::Method;
use serde_json::{Map, Value, json};

use crate::outcome::Result;
use crate::request::Request;

pub(super) struct Tool {
    pub name: &'static str,
    description: &'static str,
    writes: bool,
    parameters: &'static [Parameter],
    required: &'static [&'static str],
    pub request: fn(&Arguments) -> Result<Request>,
}

/// A name, a type and a description, which is empty where the name says it all.
struct Parameter(&'static str, Kind, &'static str);

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Texts,
    Count,
    Flag,
    OneOf(&'static [&'static str]),
}

use Kind::{Count, Flag, OneOf, Text, Texts};

const REPO: Parameter = Parameter("repo", Text, "Absolute folder, if another");
const LIMIT: Parameter = Parameter("limit", Count, "0 for all");
const TARGETS: Parameter =
    Parameter("targets", Texts, "PATH, DIR/, PATH:LINE, PATH#symbol or PATH#Type.member; none for the change");
const BASE: Parameter = Parameter("base", Text, "Revision to measure the change from");
const FILES: Parameter = Parameter("files", Texts, "Paths it concerns");
const TASK: Parameter = Parameter("task", Text, "Task id; default: the current one");

const READING: Tool = Tool {
    name: "",
    description: "",
    writes: false,
    parameters: &[],
    required: &[],
    request: |_| Ok(Request::get("/status")),
};

pub(super) const TOOLS: [Tool; 12] = [
    Tool {
        name: "blast",
        description: "Who uses a file, a symbol or the current change, with a risk level. Ask before changing, renaming or deleting shared code.",
        parameters: &[TARGETS, BASE, Parameter("depth", Count, "Levels of users; default 2"), LIMIT],
        request: |it| Ok(it.get("/blast", &[("targets", "target"), ("base", "base"), ("depth", "depth")])),
        ..READING
    },
    Tool {
        name: "tests",
        description: "The tests that targets or the current change affect, likeliest to fail first, and the command to run them.",
        parameters: &[TARGETS, BASE, LIMIT],
        request: |it| Ok(it.get("/tests", &[("targets", "target"), ("base", "base")])),
        ..READING
    },
    Tool {
        name: "check",
        description: "Imports, uses of members and calls that the current change broke. Ask before calling work done.",
        parameters: &[Parameter("all", Flag, "Every broken import"), BASE, LIMIT],
        request: |it| Ok(it.get("/check", &[("all", "all"), ("base", "base")])),
        ..READING
    },
    Tool {
        name: "find",
        description: "Declarations and members by name, or all those of one file, with place, signature and number of users.",
        parameters: &[
            Parameter("name", Text, "A name or part of one"),
            Parameter("file", Text, "Instead of name"),
            LIMIT,
        ],
        request: |it| match (it.text("name"), it.text("file")) {
            (Some(_), None) => Ok(it.get("/graph/find", &[("name", "name")])),
            (None, Some(_)) => Ok(it.get("/graph/outline", &[("file", "file")])),
            _ => Err(bad_arguments("give either `name` or `file`".into())),
        },
        ..READING
    },
    Tool {
        name: "next",
        description: "The one next step of the plan and its command, computed from files and git.",
        request: |_| Ok(Request::get("/next")),
        ..READING
    },
    Tool {
        name: "drift",
        description: "Whether the code that the plan cites has moved, changed or gone. Ask before following a plan.",
        parameters: &[Parameter("task", Text, "Only this task"), LIMIT],
        request: |it| Ok(it.get("/drift", &[("task", "task")])),
        ..READING
    },
    Tool {
        name: "context",
        description: "What you need to pick up the work in hand: objective, task, next step, changed files, lessons.",
        parameters: &[TASK, Parameter("budget", Count, "Characters")],
        request: |it| Ok(it.get("/context", &[("task", "task"), ("budget", "budget")])),
        ..READING
    },
    Tool {
        name: "checkpoint",
        description: "In long work, log each finished step. Says how much room you have left.",
        writes: true,
        parameters: &[
            Parameter("done", Text, "Three words: your previous `next`"),
            Parameter("next", Text, "Three words"),
            Parameter("step_failed", Flag, ""),
            Parameter("close_session", Flag, ""),
            Parameter("session", Text, "Only if asked for"),
        ],
        required: &["done", "next"],
        request: |it| {
            let mut body = it.body(&["done", "next", "step_failed", "close_session"].map(|name| (name, name)));
            let session = it.text("session").map(str::to_owned).or_else(crate::checkpoints::caller::from_environment);
            body.insert("caller".into(), json!({ "session": session }));
            Ok(Request::post("/checkpoints").with_body(&body))
        },
    },
    Tool {
        name: "lessons",
        description: "What earlier work learnt about a topic or some files; with neither, about the current change.",
        parameters: &[Parameter("text", Text, ""), FILES, LIMIT],
        request: |it| Ok(it.search("/lessons/search")),
        ..READING
    },
    Tool {
        name: "remember",
        description: "Record a lesson for later work, or a note on the work in hand that must survive compaction.",
        writes: true,
        parameters: &[
            Parameter("text", Text, ""),
            Parameter(
                "kind",
                OneOf(&["lesson", "objective", "decision", "constraint"]),
                "Default lesson; the others are notes",
            ),
            FILES,
        ],
        required: &["text"],
        request: |it| match it.text("kind") {
            None | Some("lesson") => {
                Ok(Request::post("/lessons").with_body(&it.body(&[("text", "text"), ("files", "files")])))
            }
            _ => Ok(Request::post("/notes").with_body(&it.body(&[("text", "text"), ("kind", "kind")]))),
        },
    },
    Tool {
        name: "concepts",
        description: "The project's recorded features, modules and decisions, and why they are so. Search, open one by id, or list the roots.",
        parameters: &[Parameter("text", Text, ""), FILES, Parameter("id", Text, ""), LIMIT],
        request: |it| {
            Ok(match it.text("id") {
                Some(_) => it.get("/concepts/entry", &[("id", "id")]),
                None if it.0.contains_key("text") || it.0.contains_key("files") => it.search("/concepts/search"),
                None => Request::get("/concepts"),
            })
        },
        ..READING
    },
    Tool {
        name: "save_concept",
        description: "Record a new concept (name, kind and summary needed), or change the one with `id`. Search first.",
        writes: true,
        parameters: &[
            Parameter("id", Text, ""),
            Parameter("name", Text, ""),
            Parameter("kind", OneOf(&["feature", "module", "component", "pattern", "config", "decision"]), ""),
            Parameter("summary", Text, ""),
            Parameter("why", Text, "What the code cannot tell"),
            Parameter("parent", Text, "Id; for a new one"),
            FILES,
        ],
        required: &[],
        request: |it| {
            let fields = [
                ("name", "name"),
                ("kind", "kind"),
                ("summary", "summary"),
                ("why", "why"),
                ("files", "file_refs"),
                ("parent", "parent_id"),
            ];
            let request = match it.text("id") {
                Some(_) if it.text("parent").is_some() => {
                    let fixed = bad_arguments("the parent of a concept cannot change".into());
                    return Err(fixed.hint("leave out `parent`, or leave out `id` to record a new concept"));
                }
                None if ["name", "kind", "summary"].iter().any(|name| it.text(name).is_none()) => {
                    let partial = bad_arguments("a new concept needs `name`, `kind` and `summary`".into());
                    return Err(partial.hint("give all three, or the `id` of the concept to change"));
                }
                Some(id) => Request::new(Method::PATCH, "/concepts").with(&[("id", id)]),
                None => Request::post("/concepts"),
            };
            Ok(request.with_body(&it.body(&fields)))
        },
    },
];

fn bad_arguments(detail: String) -> Problem {
    Problem::bad_input("bad-arguments", detail)
}

impl Kind {
    fn schema(self) -> Value {
        match self {
            Text => json!({ "type": "string" }),
            Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Count => json!({ "type": "integer" }),
            Flag => json!({ "type": "boolean" }),
            OneOf(words) => json!({ "type": "string", "enum": words }),
        }
    }

    /// Converts an argument to this type. Models often send a lone string for a list, or a number for an id.
    fn coerce(self, value: &Value) -> Option<Value> {
        let fits = match (self, value) {
            (Texts, Value::String(_)) => return Some(json!([value])),
            (Text, Value::Number(number)) => return Some(number.to_string().into()),
            (Text, Value::String(_)) | (Flag, Value::Bool(_)) => true,
            (Texts, Value::Array(items)) => items.iter().all(Value::is_string),
            (Count, _) => value.as_u64().is_some_and(|count| u32::try_from(count).is_ok()),
            (OneOf(words), Value::String(word)) => words.contains(&word.as_str()),
            _ => false,
        };
        fits.then(|| value.clone())
    }
}

impl Tool {
    fn all_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().chain([&REPO])
    }

    pub fn schema(&self) -> Value {
        let property = |Parameter(name, kind, description): &Parameter| {
            let mut schema = kind.schema();
            if !description.is_empty() {
                schema["description"] = (*description).into();
            }
            (name.to_string(), schema)
        };
        let mut input =
            json!({ "type": "object", "properties": self.all_parameters().map(property).collect::<Map<_, _>>() });
        if !self.required.is_empty() {
            input["required"] = self.required.into();
        }
        let hints = if self.writes {
            json!({ "destructiveHint": false, "openWorldHint": false })
        } else {
            json!({ "readOnlyHint": true })
        };
        json!({ "name": self.name, "description": self.description, "inputSchema": input, "annotations": hints })
    }

    /// Validates a call's arguments. A misspelt one is refused, since ignoring it would answer a different question.
    pub fn checked(&self, arguments: &Value) -> Result<Arguments> {
        if !arguments.is_object() && !arguments.is_null() {
            return Err(bad_arguments("the arguments must be an object".into()));
        }
        let mut checked = Map::new();
        for (name, value) in arguments.as_object().into_iter().flatten() {
            let Some(Parameter(_, kind, _)) = self.all_parameters().find(|it| it.0 == name) else {
                let known: Vec<_> = self.all_parameters().map(|it| it.0).collect();
                return Err(bad_arguments(format!("{} has no argument `{name}`", self.name))
                    .hint(format!("it takes {}", known.join(", "))));
            };
            if !value.is_null() && value != "" && *value != json!([]) {
                let value =
                    kind.coerce(value).ok_or_else(|| bad_arguments(format!("`{name}` must match {}", kind.schema())));
                checked.insert(name.clone(), value?);
            }
        }
        match self.required.iter().find(|name| !checked.contains_key(**name)) {
            Some(missing) => Err(bad_arguments(format!("{} needs `{missing}`", self.name))),
            None => Ok(Arguments(checked)),
        }
    }
}

/// The validated arguments of a call. Each has its declared type, and none is empty.
pub(super) struct Arguments(Map<String, Value>);

/// The name of an argument, and the route's name for it.
type Naming = (&'static str, &'static str);

impl Arguments {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn limit(&self) -> Option<u32> {
        self.0.get("limit")?.as_u64()?.try_into().ok()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        ["targets", "files", "file"].into_iter().flat_map(|name| self.values(name)).filter_map(Value::as_str)
    }

    fn values(&self, name: &str) -> &[Value] {
        self.0.get(name).map_or(&[], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
    }

    fn get(&self, route: &str, names: &[Naming]) -> Request {
        let pairs = names.iter().flat_map(|(ours, theirs)| self.values(ours).iter().map(move |value| (theirs, value)));
        Request::get(route).with(&pairs.collect::<Vec<_>>())
    }

    fn search(&self, route: &str) -> Request {
        let files: Vec<_> = self.values("files").iter().filter_map(Value::as_str).collect();
        self.get(route, &[("text", "text")]).with(&[("files", (!files.is_empty()).then(|| files.join(",")))])
    }

    fn body(&self, names: &[Naming]) -> Map<String, Value> {
        names.iter().filter_map(|(ours, theirs)| Some((theirs.to_string(), self.0.get(*ours)?.clone()))).collect()
    }
}
