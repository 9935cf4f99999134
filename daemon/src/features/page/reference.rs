//! Gives each operation in the API's description a description, an example and its text forms.

use serde_json::{Value, json};

const EXAMPLES: &str = include_str!("examples.txt");
const EXAMPLE_REPO: &str = "/home/me/shop";

/// Returns the query and the body that examples.txt gives for an operation.
fn example_for(method: &str, route: &str) -> (Vec<(String, String)>, Option<Value>) {
    let rest = EXAMPLES.lines().find_map(|line| {
        let rest = line.strip_prefix(method)?.trim_start().strip_prefix(route)?;
        rest.starts_with(['?', ' ']).then_some(rest)
    });
    let rest = rest.unwrap_or_default();
    let (query, body) = rest.split_at(rest.find(" {").unwrap_or(rest.len()));
    (serde_html_form::from_str(query.trim_start_matches('?')).unwrap_or_default(), serde_json::from_str(body).ok())
}

pub fn with_examples(mut api: Value) -> Value {
    for (route, item) in api["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            add_examples(&method.to_uppercase(), route, operation);
        }
    }
    api
}

fn add_examples(method: &str, route: &str, operation: &mut Value) {
    if operation.get("description").is_none() {
        operation["description"] = operation["summary"].clone();
    }
    let (given, body) = example_for(method, route);
    let (mut query, mut has_formats) = (Vec::new(), false);
    for parameter in operation.get_mut("parameters").and_then(Value::as_array_mut).into_iter().flatten() {
        let name = parameter["name"].as_str().unwrap_or_default().to_owned();
        has_formats |= name == "format";
        let value = given.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str());
        let Some(value) = value.or((name == "repo").then_some(EXAMPLE_REPO)) else { continue };
        let kind = parameter["schema"]["type"].to_string();
        parameter["example"] = if kind.contains("array") {
            json!([value])
        } else if kind.contains("integer") || kind.contains("boolean") {
            value.parse().unwrap_or_default()
        } else {
            json!(value)
        };
        query.push(match name.as_str() {
            "repo" => "--url-query \"repo=$PWD\"".to_owned(),
            _ => format!("--url-query '{name}={value}'"),
        });
    }

    // The example passes the header through a pipe, because other users can read a program's arguments.
    let mut words =
        vec![format!("curl -s{} \"$URL{route}\"", if method == "GET" { "".into() } else { format!(" -X {method}") })];
    if operation.get("security").is_none() {
        words.push("-H @<(echo \"Authorization: Bearer $TOKEN\")".into());
    }
    words.extend(query);
    if let Some((content, body)) = operation.pointer_mut("/requestBody/content/application~1json").zip(body) {
        words.push(format!("--json '{body}'"));
        content["example"] = body;
    }
    operation["x-codeSamples"] = json!([{ "lang": "bash", "label": "curl", "source": words.join(" \\\n  ") }]);

    if let Some(content) = operation.pointer_mut("/responses/200/content").filter(|_| has_formats) {
        for form in ["text/plain", "text/markdown"] {
            content[form] = json!({ "schema": { "type": "string" } });
        }
        content[nexus_api::SPANS_MEDIA_TYPE] = json!({ "schema": { "type": "array" } });
    }
}
