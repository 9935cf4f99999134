; Captures the names, imports, declarations and scopes of a Rust file.
[(identifier) (type_identifier) (crate) (self) (super)] @name
((metavariable) @name (#eq? @name "$crate"))
(field_expression field: (field_identifier) @member)
(token_tree (string_literal (string_content) @placeholders))
[(lifetime) (label) (visibility_modifier) (inner_attribute_item)] @ignore
(type_binding name: (_) @ignore)
(attribute . (identifier) @_attribute arguments: (_) @ignore
  (#any-of? @_attribute "cfg" "allow" "expect" "warn" "deny" "doc" "repr" "inline" "deprecated"))
(attribute . (identifier) @_attribute arguments: (token_tree (identifier) @_key . (string_literal (string_content) @words))
  (#eq? @_attribute "serde")
  (#any-of? @_key "default" "with" "serialize_with" "deserialize_with" "skip_serializing_if" "from" "try_from" "into"))
([(attribute_item (attribute . (identifier) @_attribute)) (inner_attribute_item (attribute . (identifier) @_attribute))] @condition
  (#eq? @_attribute "cfg"))

; Imports
[(use_declaration) (extern_crate_declaration) (mod_item !body)] @import_tree
(macro_invocation
  macro: (identifier) @_macro
  (token_tree . (string_literal (string_content) @file))
  (#any-of? @_macro "include" "include_str" "include_bytes"))

; Declarations
(mod_item name: (_) @declared body: (_)) @module
(function_item name: (_) @declared body: (_) @body) @function @scope
(function_signature_item name: (_) @declared @required) @function @scope
[(struct_item name: (_) @declared) (union_item name: (_) @declared)] @class @scope
(enum_item name: (_) @declared) @enum @scope
(trait_item name: (_) @declared) @interface @scope
(type_item name: (_) @declared) @type @scope
(associated_type name: (_) @declared @required) @method
[(const_item name: (_) @declared) (static_item name: (_) @declared)] @variable
[(const_item value: (_) @body) (static_item value: (_) @body)]
(macro_definition name: (_) @declared) @macro
(macro_rule right: (_) @body)
(impl_item trait: (_) @trait type: (_) @receiver) @extension
(impl_item !trait type: (_) @receiver) @extension
(field_declaration name: (_) @declared) @method
(field_declaration (visibility_modifier) name: (_) @required)
(enum_variant name: (_) @declared @required) @method
(attribute . (identifier) @_attribute arguments: (token_tree . (identifier) @exported) (#eq? @_attribute "proc_macro_derive"))

; An unknown attribute or derive may generate further items.
(attribute . [(identifier) (scoped_identifier)] @unlisted_members
  (#not-any-of? @unlisted_members
    "derive" "cfg" "allow" "expect" "warn" "deny" "doc" "repr" "inline" "deprecated" "must_use" "non_exhaustive"
    "default" "serde" "test"))
(attribute . (identifier) @_attribute arguments: (token_tree (identifier) @unlisted_members)
  (#eq? @_attribute "derive")
  (#not-any-of? @unlisted_members
    "Clone" "Copy" "Debug" "Default" "Eq" "Hash" "Ord" "PartialEq" "PartialOrd" "serde" "Serialize" "Deserialize"))

; Macros such as `bitflags!` and `thread_local!` show what they declare. Any other top-level macro may declare anything.
(macro_invocation (token_tree ["struct" "enum"] . (identifier) @declared)) @class
(macro_invocation (token_tree "static" . (identifier) @declared (#not-eq? @declared "ref"))) @variable
(macro_invocation (token_tree "static" . (identifier) @_ref . (identifier) @declared (#eq? @_ref "ref"))) @variable
(source_file [(macro_invocation macro: (_) @_macro) @generates_names (expression_statement (macro_invocation macro: (_) @_macro) @generates_names)]
  (#not-match? @_macro "(^|::)(thread_local|lazy_static|bitflags|compile_error)$"))
(mod_item
  body: (declaration_list [(macro_invocation macro: (_) @_macro) @generates_names (expression_statement (macro_invocation macro: (_) @_macro) @generates_names)])
  (#not-match? @_macro "(^|::)(thread_local|lazy_static|bitflags|compile_error)$"))

(attribute . [(identifier) @test (scoped_identifier name: (_) @test)]
  (#any-of? @test "test" "rstest" "test_case" "quickcheck"))
(source_file [(macro_invocation macro: (_) @test) (expression_statement (macro_invocation macro: (_) @test))]
  (#match? @test "test"))

; Scopes. An `impl` is a scope only for its type parameters; its methods stay top-level.
[(block) (closure_expression) (match_arm) (if_expression) (while_expression) (for_expression) (impl_item)] @scope
(type_parameter name: (_) @hoisted)
(const_parameter name: (_) @hoisted)
(parameter pattern: (_) @pattern) @after
(closure_parameters [(identifier) (tuple_pattern) (reference_pattern) (mut_pattern) (struct_pattern)] @pattern)
(let_declaration pattern: (_) @pattern) @after
(let_condition pattern: (_) @pattern) @after
(for_expression pattern: (_) @pattern value: (_) @after)
(match_pattern . (_) @pattern)
(shorthand_field_identifier) @local
