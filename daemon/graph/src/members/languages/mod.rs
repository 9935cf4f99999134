//! What differs between languages: how a member is looked up, and a prelude.
//!
//! A prelude describes the standard containers, in the language itself. It is lowered as any other file is. It needs only the
//! members that hand a value on, and those that a lowering puts in place of an operator, whose names start with `__`.
//! A class that lists all of its members says so with the base `__Complete`. What a subclass lacks is then certainly missing.

mod go;
mod java;
mod python;
mod rust;
mod typescript;

use std::sync::LazyLock;

use nexus_syntax::{Dialect, Facts};

use crate::File;

pub(super) static LANGUAGES: [&Rules; 5] = [&typescript::RULES, &python::RULES, &go::RULES, &rust::RULES, &java::RULES];

/// In which order the supertypes of a type are searched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Each supertype with its own, as they are listed. One that several share comes after all of them.
    DepthFirst,
    /// By their distance from the type.
    NearestFirst,
}

/// How an argument of one standard type fits a parameter of another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conversion {
    /// Their supertypes decide.
    Ordinary,
    Impossible,
    /// Up to 100, which is an exact fit. A parameter of the top type has 2.
    Ranked(u32),
}

pub(super) struct Rules {
    /// `None` for JS/TS.
    pub language: Option<&'static str>,
    pub prelude: &'static LazyLock<Facts>,
    pub order: Order,
    /// Functions of one name are different members, and the arguments choose among them.
    pub has_overloads: bool,
    /// Members may be declared in a block apart from their type.
    pub has_extensions: bool,
    /// A type implements every interface whose members it has, and embedding a type overrides nothing.
    pub implements_by_shape: bool,
    /// Files of one package may declare the same thing, each for other builds.
    pub has_build_variants: bool,
    /// A class extends at most one other, which is the first of its supertypes.
    pub has_one_base: bool,
    /// A static member can override or implement another.
    pub overrides_statics: bool,
    /// An instance has no static members, and a class none of its instances'.
    pub separates_statics: bool,
    /// An instance method that is named through its type takes its receiver as the first argument.
    pub passes_receivers: bool,
    /// A compiler checks every call, so one with the wrong number of arguments is of another member.
    pub checks_arity: bool,
    /// A field is apart from a method of its name, and the lowering asks for it with this before the name.
    pub field_mark: Option<char>,
    /// What is expected of a call's result may give the types of its callbacks, as in `sort(comparing(it -> ..))`.
    pub infers_from_context: bool,
    /// A call that is the only argument of another passes all of its results.
    pub spreads_results: bool,
    /// The path of an import may go on into a type, to one of its members.
    pub imports_members: bool,
    /// It is given the names of the argument's and the parameter's types. Those of the repository are all named `?`.
    pub conversion: fn(&str, &str) -> Conversion,
    /// The method that gives the value of a field whose type has it.
    pub descriptor: Option<&'static str>,
    /// The name that the lowering gives a constructor.
    pub constructor: &'static str,
    /// The member that calling an instance runs. With none, that is an interface's one abstract method.
    pub call_member: Option<&'static str>,
    /// The member that stands for every name that a type does not list.
    pub index_member: Option<&'static str>,
    /// The prelude's type whose members a function has. Its type argument is the function.
    pub function_type: &'static str,
    /// The associated type in which a member is looked for next.
    pub dereference: Option<&'static str>,
    /// The prelude's type that a tuple is also an instance of, and that the rest of the arguments may be given as.
    pub sequence: &'static str,
    /// The prelude's type that every value is an instance of.
    pub top_type: &'static str,
}

impl Rules {
    const fn new(language: Option<&'static str>, prelude: &'static LazyLock<Facts>) -> Self {
        Self {
            language,
            prelude,
            order: Order::DepthFirst,
            has_overloads: false,
            has_extensions: false,
            implements_by_shape: false,
            has_build_variants: false,
            has_one_base: false,
            overrides_statics: false,
            separates_statics: false,
            passes_receivers: false,
            checks_arity: false,
            field_mark: None,
            infers_from_context: false,
            spreads_results: false,
            imports_members: false,
            conversion: |_, _| Conversion::Ordinary,
            descriptor: None,
            constructor: "constructor",
            call_member: Some("__call"),
            index_member: None,
            function_type: "",
            dereference: None,
            sequence: "",
            top_type: "",
        }
    }

    pub fn covers(&self, file: &File) -> bool {
        file.language.map(|language| language.name) == self.language
    }
}

fn lowered(file_name: &str, source: &str) -> Facts {
    Dialect::of(file_name).map(|dialect| nexus_syntax::extract(source.as_bytes(), dialect)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_prelude_parses() {
        super::LANGUAGES.iter().for_each(|rules| assert_eq!(rules.prelude.flaw, None, "{:?}", rules.language));
    }
}
