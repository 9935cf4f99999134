//! Declares the members that the compiler generates for records and enums, and the members that Lombok generates.

use tree_sitter::Node;

use super::declarations::{modifiers, parameter_name};
use super::{CONSTRUCTOR, Java};
use crate::model::{ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

/// A field or a record's component.
#[derive(Clone, Copy)]
struct Field<'s> {
    declaration: Node<'s>,
    name: Node<'s>,
    ty: ExprId,
    has_value: bool,
}

impl<'s> Java<'_, 's> {
    pub(super) fn generated_members(&mut self, class: SymbolId, node: Node<'s>, members: &[Node<'s>]) {
        let Some(name) = node.field("name") else { return };
        let instance = self.instance_of(class);
        if node.kind() == "enum_declaration" {
            let (all, text) = (self.model.builtin("__Array", &[instance]), self.model.builtin("String", &[]));
            self.method(name, "values", all, Flags::STATIC, &[]);
            self.method(name, "valueOf", instance, Flags::STATIC, &[("name", text)]);
        } else if node.kind() == "record_declaration" {
            self.record(node, name, members);
        }
        if self.uses_lombok {
            self.lombok(class, node, name, members);
        }
    }

    fn method(&mut self, at: Node<'s>, name: &str, result: ExprId, flags: Flags, parameters: &[(&str, ExprId)]) {
        let kind = if name == CONSTRUCTOR { SymbolKind::Constructor } else { SymbolKind::Function };
        let id = self.define_generated(at, name, kind, result, flags | Flags::GENERATED);
        self.inside(id, |this| {
            for &(name, ty) in parameters.iter() {
                this.define_generated(at, name, SymbolKind::Parameter, ty, Flags::NONE);
            }
        });
    }

    fn declares_method(&self, members: &[Node<'s>], name: &str, arity: usize) -> bool {
        let is_named = self.classes.last().is_some_and(|class| class.methods.contains(name));
        let is_match = |member: &Node| {
            member.kind() == "method_declaration"
                && member.field("name").is_some_and(|written| self.text_of(written) == name)
                && member.field("parameters").parts().len() == arity
        };
        is_named && members.iter().any(is_match)
    }

    fn record(&mut self, node: Node<'s>, name: Node<'s>, members: &[Node<'s>]) {
        let components = node.field("parameters").parts();
        for &component in &components {
            let Some(name) = parameter_name(component) else { continue };
            self.annotations(component);
            let ty = self.parameter_types(component).1;
            self.define(component, Some(name), SymbolKind::Variable, ty, Flags::PRIVATE | Flags::GENERATED);
            if !self.declares_method(members, self.text_of(name), 0) {
                // The accessor is not flagged as generated, because the component declares it in the source.
                self.define(component, Some(name), SymbolKind::Function, ty, Flags::NONE);
            }
        }
        let types = |parameters: Vec<Node>| {
            Vec::from_iter(parameters.iter().map(|parameter| parameter.field("type").map(|ty| self.text_of(ty))))
        };
        let is_canonical = |member: &Node| match member.kind() {
            "constructor_declaration" => types(member.field("parameters").parts()) == types(components.clone()),
            kind => kind == "compact_constructor_declaration",
        };
        if !members.iter().any(is_canonical) {
            let id =
                self.define_generated(name, CONSTRUCTOR, SymbolKind::Constructor, ExprId::UNKNOWN, Flags::GENERATED);
            self.inside(id, |this| components.iter().for_each(|component| this.parameter(*component)));
        }
    }

    pub(super) fn annotation_names(&self, declaration: Node<'s>) -> Vec<&'s str> {
        let names =
            declaration.child_of_kind("modifiers").parts().into_iter().filter_map(|modifier| modifier.field("name"));
        names.map(|name| self.text_of(name.field("name").unwrap_or(name))).collect()
    }

    fn lombok(&mut self, class: SymbolId, node: Node<'s>, name: Node<'s>, members: &[Node<'s>]) {
        let (annotations, instance, mut fields) = (self.annotation_names(node), self.instance_of(class), Vec::new());
        for &declaration in members.iter().filter(|member| member.kind() == "field_declaration") {
            let ty = self.ty(declaration.field("type"));
            let field = |declarator: Node<'s>| {
                Some(Field {
                    declaration,
                    name: declarator.field("name")?,
                    ty,
                    has_value: declarator.field("value").is_some(),
                })
            };
            fields.extend(declaration.fields("declarator").into_iter().filter_map(field));
        }
        for field in fields.iter() {
            self.accessors(*field, &annotations, instance, members);
        }
        fields.retain(|field| !modifiers(field.declaration).has(Flags::STATIC));
        let has = |names: &[&str]| annotations.iter().any(|annotation| names.contains(annotation));
        self.constructors(name, &annotations, &fields, members);
        if has(&["Builder", "SuperBuilder"]) {
            self.builder(name, instance, &fields);
        }
        let is_described = |annotation: &&str| {
            !matches!(
                *annotation,
                "Accessors" | "Delegate" | "Builder" | "FieldNameConstants" | "UtilityClass" | "StandardException"
            )
        };
        let is_open = !annotations.iter().all(|annotation| *annotation == "Builder" || is_described(annotation))
            || annotations.iter().any(|annotation| annotation.contains("Log") || annotation.contains("Slf4j"))
            || node.child_of_kind("modifiers").is_some_and(|modifiers| {
                ["staticName", "staticConstructor", "MethodName"]
                    .iter()
                    .any(|option| self.text_of(modifiers).contains(option))
            })
            || !members.iter().all(|member| self.annotation_names(*member).iter().all(is_described));
        self.model.symbol(class).flags |= Flags::OPEN.when(is_open);
    }

    fn constructors(&mut self, class_name: Node<'s>, annotations: &[&str], fields: &[Field<'s>], members: &[Node<'s>]) {
        let has = |name| annotations.contains(&name);
        let is_marked = |field: &Field<'s>, name| self.annotation_names(field.declaration).contains(&name);
        let is_final = |field: &Field| {
            has("Value") || field.declaration.child_of_kind("modifiers").child_of_kind("final").is_some()
        };
        let parameters = |is_taken: &dyn Fn(&Field<'s>) -> bool| {
            Vec::from_iter(
                fields.iter().filter(|field| is_taken(field)).map(|field| (self.text_of(field.name), field.ty)),
            )
        };
        let all = parameters(&|field| !(is_final(field) && field.has_value) || is_marked(field, "Default"));
        let required = parameters(&|field| !field.has_value && (is_final(field) || is_marked(field, "NonNull")));
        // `@Data`, `@Value` and `@Builder` generate a constructor only if the class has no other constructor.
        let is_bare = !annotations.iter().any(|annotation| annotation.ends_with("ArgsConstructor"))
            && members.iter().all(|member| member.kind() != "constructor_declaration");
        let takes_all = has("AllArgsConstructor") || is_bare && (has("Value") || has("Builder"));
        let takes_required = has("RequiredArgsConstructor") || is_bare && has("Data") && !takes_all;
        // These annotations change which fields are final or add a constructor, so the parameters are uncertain.
        let is_open =
            has("FieldDefaults") || has("SuperBuilder") || fields.iter().any(|field| is_marked(field, "NonFinal"));
        let wanted = [(takes_all, all), (takes_required, required), (has("NoArgsConstructor") || is_open, Vec::new())];
        for (_, parameters) in wanted.into_iter().filter(|(is_wanted, _)| *is_wanted) {
            self.method(class_name, CONSTRUCTOR, ExprId::UNKNOWN, Flags::OPEN.when(is_open), &parameters);
        }
    }

    fn accessors(&mut self, field: Field<'s>, class_annotations: &[&str], instance: ExprId, members: &[Node<'s>]) {
        let (own, flags) = (
            self.annotation_names(field.declaration),
            Flags::STATIC.when(modifiers(field.declaration).has(Flags::STATIC)),
        );
        let has = |names: &[&str]| {
            own.iter()
                .chain(class_annotations.iter().filter(|_| flags == Flags::NONE))
                .any(|annotation| names.contains(annotation))
        };
        let (name, is_boolean) =
            (self.text_of(field.name), field.declaration.field("type").is_some_and(|ty| ty.kind() == "boolean_type"));
        let stem = capitalized(
            name.strip_prefix("is").filter(|rest| is_boolean && rest.starts_with(char::is_uppercase)).unwrap_or(name),
        );
        let is_final = field.declaration.child_of_kind("modifiers").child_of_kind("final").is_some();
        let result_of_setter = if has(&["Accessors"]) { instance } else { ExprId::NOTHING };
        let parameter = [(name, field.ty)];
        let accessors = [
            (has(&["Getter", "Data", "Value"]), if is_boolean { "is" } else { "get" }, field.ty, &[][..]),
            (has(&["Setter", "Data"]) && !is_final, "set", result_of_setter, &parameter),
            (has(&["With"]) && !(is_final && field.has_value), "with", instance, &parameter),
        ];
        for (is_wanted, prefix, result, parameters) in accessors {
            let name = format!("{prefix}{stem}");
            if is_wanted && !self.declares_method(members, &name, parameters.len()) {
                self.method(field.name, &name, result, flags, parameters);
            }
        }
    }

    /// Declares the class that `@Builder` generates. It may have more members than are listed here, because options,
    /// superclasses and a hand-written class of the same name can add to it.
    fn builder(&mut self, class_name: Node<'s>, instance: ExprId, fields: &[Field<'s>]) {
        let name = format!("{}Builder", self.text_of(class_name));
        let id = self.define_generated(
            class_name,
            &name,
            SymbolKind::Class,
            ExprId::UNKNOWN,
            Flags::STATIC | Flags::GENERATED | Flags::OPEN,
        );
        let builder = self.instance_of(id);
        self.method(class_name, "builder", builder, Flags::STATIC, &[]);
        self.method(class_name, "toBuilder", builder, Flags::NONE, &[]);
        self.inside(id, |this| {
            this.method(class_name, "build", instance, Flags::NONE, &[]);
            for field in fields {
                let name = this.text_of(field.name);
                this.method(field.name, name, builder, Flags::NONE, &[(name, field.ty)]);
            }
        });
    }
}

fn capitalized(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
