//! The command line with the examples of examples.txt in its help.

use clap::builder::StyledStr;
use clap::builder::styling::Styles;
use clap::{Command, CommandFactory};

use super::Cli;

const EXAMPLES: &str = include_str!("examples.txt");
/// The examples under the list of all commands.
const FIRST_STEPS: [&str; 5] = ["blast", "tests", "check", "ui", "install"];

pub struct Example {
    pub command: &'static str,
    pub remark: &'static str,
}

fn all() -> impl Iterator<Item = Example> {
    EXAMPLES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (command, remark) = line.split_once("  # ").unwrap_or((line, ""));
        Example { command: command.trim_end(), remark }
    })
}

/// The examples of the command at `path`, such as `nexus graph deps`. A group shows the first of each member.
pub fn examples_of(path: &str, command: &Command) -> Vec<Example> {
    let of = |path: String| all().filter(move |it| format!("{} ", it.command).contains(&format!("{path} ")));
    let members: Vec<_> = match path {
        "nexus" => FIRST_STEPS.into(),
        _ => members(command).map(Command::get_name).collect(),
    };
    match members.is_empty() {
        true => of(path.into()).collect(),
        false => members.iter().filter_map(|member| of(format!("{path} {member}")).next()).collect(),
    }
}

pub fn members(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|member| !member.is_hide_set() && member.get_name() != "help")
}

/// Lists a command and all its subcommands, parents first, each with its path such as `nexus graph deps`.
pub fn walk(path: String, command: &Command) -> Vec<(String, &Command)> {
    let below = members(command).flat_map(|member| walk(format!("{path} {}", member.get_name()), member));
    std::iter::once((path.clone(), command)).chain(below).collect()
}

/// Formats the examples one to a line, with their remarks aligned.
pub fn listing(examples: &[Example]) -> Vec<String> {
    let width = examples.iter().filter(|it| !it.remark.is_empty()).map(|it| it.command.len()).max().unwrap_or(0);
    let line = |Example { command, remark }: &Example| match remark.is_empty() {
        true => (*command).to_owned(),
        false => format!("{command:width$}  # {remark}"),
    };
    examples.iter().map(line).collect()
}

/// What a command's declaration adds to the end of its help.
pub fn closing_words(command: &Command) -> Option<String> {
    command.get_after_help().map(ToString::to_string)
}

/// The command line as it is declared, with nothing deferred.
pub fn declared() -> Command {
    let mut command = Cli::command();
    command.build();
    command
}

pub fn manual() -> Command {
    fn illustrate(path: &str, command: Command, declared: &Command) -> Command {
        let header = *Styles::default().get_header();
        let lines = listing(&examples_of(path, declared)).join("\n  ");
        let rest = closing_words(declared).map(|text| format!("\n\n{text}")).unwrap_or_default();
        let command = command.after_help(StyledStr::from(format!("{header}Examples:{header:#}\n  {lines}{rest}")));
        command.mut_subcommands(|member| match members(declared).find(|it| it.get_name() == member.get_name()) {
            Some(declared) => illustrate(&format!("{path} {}", declared.get_name()), member, declared),
            None => member,
        })
    }
    let declared = declared();
    illustrate("nexus", declared.clone(), &declared)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::agents::library::{QUESTIONS, SKILLS};
    use crate::agents::roles::ROLES;

    /// Finds each `nexus ...` in backticks or on a line of a code block.
    fn quoted_commands(text: &str) -> impl Iterator<Item = &str> {
        text.lines().flat_map(|line| line.split('`')).filter(|part| part.starts_with("nexus "))
    }

    #[test]
    fn every_command_that_a_skill_or_role_quotes_parses() {
        let texts = SKILLS.iter().map(|(_, text)| *text).chain(ROLES.iter().map(|role| role.source));
        let quoted = texts.flat_map(quoted_commands).map(String::from);
        let commands: Vec<_> = quoted.chain(QUESTIONS.map(|question| format!("nexus {question} --help"))).collect();
        assert!(commands.len() > 150, "only {} commands were found", commands.len());
        let is_wrong = |command: &&String| {
            shlex::split(command).is_none_or(|words| Cli::try_parse_from(words).is_err_and(|error| error.use_stderr()))
        };
        assert_eq!(commands.iter().filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn every_command_has_an_example() {
        let root = declared();
        let bare = walk("nexus".into(), &root).into_iter().filter(|(path, it)| examples_of(path, it).is_empty());
        let lines: Vec<_> = bare.map(|(path, _)| format!("{path} ARGUMENTS  # what it does")).collect();
        assert!(lines.is_empty(), "add to client/src/cli/examples.txt:\n{}", lines.join("\n"));
    }

    #[test]
    fn every_example_parses() {
        let faults = all().filter_map(|example| {
            let words = shlex::split(example.command).expect("its quotes match").into_iter();
            let words = words.skip_while(|word| word != "nexus").take_while(|word| !["|", ">", "<"].contains(&&**word));
            Some(format!("{}\n{}", example.command, Cli::try_parse_from(words).err()?))
        });
        let faults: Vec<_> = faults.collect();
        assert!(faults.is_empty(), "correct in client/src/cli/examples.txt:\n{}", faults.join("\n"));
    }
}
