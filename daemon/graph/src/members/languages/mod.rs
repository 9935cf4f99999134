//! Holds what differs between languages: the rules of member lookup, and a prelude.
//!
//! A prelude describes the standard library's containers in the language itself, and is parsed like any other file. It
//! needs only the members that return a contained value, and the synthetic `__` members that stand for operators. A
//! class that lists all of its members has the base `__Complete`, so a member that its subclass lacks is certainly
//! missing.

mod go;
mod java;
mod python;
mod rust;
mod typescript;

use std::sync::LazyLock;

use nexus_syntax::{Dialect, Facts};

use crate::File;

pub(super) static LANGUAGES: [&Rules; 5] = [&typescript::RULES, &python::RULES, &go::RULES, &rust::RULES, &java::RULES];

/// The order in which the supertypes of a type are searched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Each supertype is searched with its own supertypes before the next one. A shared base comes last.
    DepthFirst,
    /// Supertypes are searched by their distance from the type.
    NearestFirst,
}

/// How an argument of one standard type converts to a parameter of another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conversion {
    /// No special rule applies, so ordinary subtyping decides.
    Ordinary,
    Impossible,
    /// The conversion has this score. An exact match scores 100, and a conversion to the root type scores 2.
    Ranked(u32),
}

/// How one language looks up members and matches calls.
pub(super) struct Rules {
    /// The name of the language, or `None` for JS/TS.
    pub language: Option<&'static str>,
    pub prelude: &'static LazyLock<Facts>,
    pub order: Order,
    /// Functions of the same name are separate members, and a call's arguments choose among them.
    pub has_overloads: bool,
    /// Members may be declared outside their type, as in a Rust `impl` block.
    pub has_extensions: bool,
    /// A type implements an interface just by having its methods, as in Go. Embedding a type overrides nothing.
    pub has_implicit_interfaces: bool,
    /// Files of one package may declare the same name for different build targets.
    pub has_build_variants: bool,
    /// A class extends at most one class, which is listed first among its supertypes.
    pub has_one_base: bool,
    /// A static member can override or implement another.
    pub overrides_statics: bool,
    /// Static members cannot be reached through an instance, nor instance members through the class.
    pub separates_statics: bool,
    /// An instance method can be called as `Type::method(receiver)`.
    pub passes_receivers: bool,
    /// A compiler checks every call, so a call with the wrong number of arguments must refer to another member.
    pub checks_arity: bool,
    /// The character that the model puts before a field's name, if fields and methods have separate namespaces.
    pub field_prefix: Option<char>,
    /// The expected type of a call's result can determine the types in its callbacks, as in `sort(comparing(x -> ..))`.
    pub infers_from_context: bool,
    /// In `f(g())`, all results of `g` become arguments of `f`, as in Go.
    pub spreads_results: bool,
    /// An import path may continue past a type, to one of its members.
    pub imports_members: bool,
    /// A star import of a type brings its variants and nested types into scope.
    pub has_star_imports_of_types: bool,
    /// Ranks the conversion from an argument's type name to a parameter's. A repository type is passed as `?`.
    pub conversion: fn(&str, &str) -> Conversion,
    /// The method that is called when a field holding a descriptor is read, such as Python's `__get__`.
    pub descriptor: Option<&'static str>,
    /// The name that constructors have in the model.
    pub constructor: &'static str,
    /// The member that runs when an instance is called. With `None`, it is the single abstract method of an interface.
    pub call_member: Option<&'static str>,
    /// The member that stands for an index signature, and so for every name that a type does not list.
    pub index_member: Option<&'static str>,
    /// The prelude type that supplies the members of a function value. Its type argument is the function.
    pub function_type: &'static str,
    /// The associated type in which lookup continues if a member is not found, such as Rust's `Deref::Target`.
    pub dereference: Option<&'static str>,
    /// The prelude's list type. It supplies the members of tuples, and a variadic parameter accepts it.
    pub sequence: &'static str,
    /// The prelude's root type, of which every value is an instance.
    pub root_type: &'static str,
}

impl Rules {
    const fn new(language: Option<&'static str>, prelude: &'static LazyLock<Facts>) -> Self {
        Self {
            language,
            prelude,
            order: Order::DepthFirst,
            has_overloads: false,
            has_extensions: false,
            has_implicit_interfaces: false,
            has_build_variants: false,
            has_one_base: false,
            overrides_statics: false,
            separates_statics: false,
            passes_receivers: false,
            checks_arity: false,
            field_prefix: None,
            infers_from_context: false,
            spreads_results: false,
            imports_members: false,
            has_star_imports_of_types: false,
            conversion: |_, _| Conversion::Ordinary,
            descriptor: None,
            constructor: "constructor",
            call_member: Some("__call"),
            index_member: None,
            function_type: "",
            dereference: None,
            sequence: "",
            root_type: "",
        }
    }

    pub fn covers(&self, file: &File) -> bool {
        file.language.map(|language| language.name) == self.language
    }
}

fn parse_prelude(file_name: &str, source: &str) -> Facts {
    Dialect::of(file_name).map(|dialect| nexus_syntax::extract(source.as_bytes(), dialect)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_prelude_parses() {
        super::LANGUAGES.iter().for_each(|rules| assert_eq!(rules.prelude.flaw, None, "{:?}", rules.language));
    }
}
