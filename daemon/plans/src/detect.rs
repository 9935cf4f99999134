//! Finds the commands that build, test, lint and type-check a repository, from the files at its root.

use nexus_api::workflow::BaselineCommand;
use serde_json::Value;

use super::records::Files;

pub const KINDS: [&str; 4] = ["build", "test", "lint", "typecheck"];

/// The usual names of a script or a target, for each of the [`KINDS`].
const NAMES: [&[&str]; 4] = [
    &["build", "compile"],
    &["test", "test:unit", "tests"],
    &["lint", "lint:check", "eslint"],
    &["typecheck", "type-check", "check-types", "check:types", "test:types", "test:typecheck", "types", "tsc"],
];

type Commands = [Option<String>; 4];

/// Detects one command of each kind. In a repository of several languages, it joins their commands with `&&`.
pub fn detect(files: &mut impl Files) -> Vec<BaselineCommand> {
    let names = files.list("");
    let has = |name: &str| names.iter().any(|known| known == name);
    let fixed =
        |commands: [&str; 4]| commands.map(|command| Some(command.to_owned()).filter(|command| !command.is_empty()));
    let mut found = vec![node(files, &has), python(files, &has)];
    if let Some(manifest) = files.read("Cargo.toml") {
        let all = if manifest.contains("[workspace]") { " --workspace" } else { "" };
        found.push(fixed([
            &format!("cargo build{all}"),
            &format!("cargo test{all}"),
            &format!("cargo clippy{all}"),
            "",
        ]));
    }
    if has("go.mod") {
        let has_linter = names.iter().any(|name| name.starts_with(".golangci."));
        found.push(fixed([
            "go build ./...",
            "go test ./...",
            if has_linter { "golangci-lint run" } else { "go vet ./..." },
            "",
        ]));
    }
    if has("pom.xml") {
        let maven = if has("mvnw") { "./mvnw" } else { "mvn" };
        found.push(fixed([&format!("{maven} -B compile"), &format!("{maven} -B test"), "", ""]));
    } else if has("build.gradle") || has("build.gradle.kts") {
        let gradle = if has("gradlew") { "./gradlew" } else { "gradle" };
        found.push(fixed([&format!("{gradle} assemble"), &format!("{gradle} test"), "", ""]));
    }
    if names.iter().any(|name| name.ends_with(".sln") || name.ends_with(".csproj")) {
        found.push(fixed(["dotnet build", "dotnet test", "", ""]));
    }
    if (has("deno.json") || has("deno.jsonc")) && !has("package.json") {
        found.push(fixed(["", "deno test", "deno lint", "deno check ."]));
    }
    let runners = [("Makefile", "make"), ("justfile", "just"), ("Justfile", "just")];
    let recipes: Vec<_> = runners.iter().filter_map(|(file, runner)| Some((files.read(file)?, runner))).collect();
    let command = |kind: usize| {
        let native: Vec<_> = found.iter().filter_map(|commands| commands[kind].as_deref()).collect();
        let is_target = |text: &str, name: &str| {
            text.lines().any(|line| {
                line.strip_prefix(name).is_some_and(|rest| rest.starts_with(':') && !rest.starts_with(":="))
            })
        };
        let recipe = || {
            recipes.iter().find_map(|(text, runner)| {
                NAMES[kind].iter().find(|name| is_target(text, name)).map(|name| format!("{runner} {name}"))
            })
        };
        let command = if native.is_empty() { recipe()? } else { native.join(" && ") };
        Some(BaselineCommand { kind: KINDS[kind].into(), command })
    };
    (0..KINDS.len()).filter_map(command).collect()
}

fn node(files: &mut impl Files, has: &impl Fn(&str) -> bool) -> Commands {
    let Some(manifest) = files.read("package.json").and_then(|text| serde_json::from_str::<Value>(&text).ok()) else {
        return Commands::default();
    };
    let stated = manifest["packageManager"].as_str().unwrap_or_default();
    let managers = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("bun", "bun.lock"), ("bun", "bun.lockb")];
    let manager =
        managers.iter().find(|(name, lock)| if stated.is_empty() { has(lock) } else { stated.starts_with(name) });
    let manager = manager.map_or("npm", |(name, _)| name);
    let is_real =
        |name: &&&str| manifest["scripts"][**name].as_str().is_some_and(|script| !script.contains("no test specified"));
    let mut commands = NAMES.map(|names| {
        let name = names.iter().find(is_real)?;
        // Bun needs `run`, because `bun test` starts Bun's own test runner and not the script.
        Some(if *name == "test" && manager != "bun" {
            format!("{manager} test")
        } else {
            format!("{manager} run {name}")
        })
    });
    let has_compiler = ["devDependencies", "dependencies"].iter().any(|list| manifest[list]["typescript"].is_string());
    if commands[3].is_none() && has("tsconfig.json") && has_compiler {
        let launcher = match manager {
            "npm" => "npx",
            "bun" => "bunx",
            "pnpm" => "pnpm exec",
            other => other,
        };
        commands[3] = Some(format!("{launcher} tsc --noEmit"));
    }
    commands
}

fn python(files: &mut impl Files, has: &impl Fn(&str) -> bool) -> Commands {
    let configs = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements.txt", "requirements-dev.txt"];
    let config: String = configs.iter().filter(|name| has(name)).filter_map(|name| files.read(name)).collect();
    let prefix = [("uv.lock", "uv run "), ("poetry.lock", "poetry run ")]
        .iter()
        .find(|(lock, _)| has(lock))
        .map_or("", |tool| tool.1);
    // Tools in `.venv` are called by their path. The PATH may lead to another checkout, which would test the wrong
    // code.
    let installed = if prefix.is_empty() && has(".venv") { files.list(".venv/bin") } else { Vec::new() };
    let tool = |name: &str, files: &[&str], command: &str| {
        let is_installed = installed.iter().any(|program| command.split(' ').next() == Some(program));
        let prefix = if is_installed { ".venv/bin/" } else { prefix };
        (config.contains(name) || files.iter().any(|file| has(file))).then(|| format!("{prefix}{command}"))
    };
    let unittest = || {
        (!config.is_empty() && !has("package.json") && has("tests"))
            .then(|| format!("{prefix}python3 -m unittest discover"))
    };
    [
        None,
        tool("pytest", &["pytest.ini", "conftest.py"], "pytest").or_else(unittest),
        tool("[tool.ruff", &["ruff.toml", ".ruff.toml"], "ruff check")
            .or_else(|| tool("[flake8]", &[".flake8"], "flake8")),
        tool("mypy]", &["mypy.ini", ".mypy.ini"], "mypy .")
            .or_else(|| tool("[tool.pyright]", &["pyrightconfig.json"], "pyright")),
    ]
}
