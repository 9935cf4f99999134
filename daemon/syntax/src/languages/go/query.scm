; Captures the names, imports, declarations and scopes of a Go file.
[(identifier) (type_identifier) (package_identifier)] @name
(selector_expression field: (_) @member)
(package_clause (package_identifier) @package @ignore)

; A key in a literal may name a field, unless the literal is clearly a map, slice or array.
(keyed_element key: (literal_element (identifier) @key))
(composite_literal
  type: [(map_type) (slice_type) (array_type) (implicit_length_array_type)]
  body: (literal_value (keyed_element key: (literal_element (identifier) @keep))))

; Imports
(import_declaration) @import
(import_spec !name path: (_) @static)
(import_spec name: (package_identifier) @alias path: (_) @static)
(import_spec name: (blank_identifier) path: (_) @effect)
(import_spec name: (dot) path: (_) @star)
((comment) @keep (#match? @keep "^//go:"))
(source_file (comment) @condition (#match? @condition "^//go:build "))
((comment) @glob (#match? @glob "^//go:embed "))

; Declarations
(function_declaration name: (_) @declared) @function @scope
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @receiver)) name: (_) @declared) @method @scope
(function_declaration body: (_) @body)
(method_declaration body: (_) @body)
(type_spec type: [(struct_type) (interface_type) @required]) @scope
(type_spec name: (_) @declared) @type
(type_alias name: (_) @declared) @type
(source_file (const_declaration (const_spec name: (identifier) @declared) @variable))
(source_file (var_declaration (var_spec name: (identifier) @declared) @variable))
(source_file (var_declaration (var_spec_list (var_spec name: (identifier) @declared) @variable)))
(var_spec value: (_) @body)
(const_spec value: (_) @body)
[(iota) (const_spec !value)] @auto_numbered
(field_declaration name: (_) @declared @ordered) @method
(method_elem name: (_) @declared) @method
(source_file [(type_declaration) (const_declaration) (var_declaration)] @wrapper)

(function_declaration name: (identifier) @test (#match? @test "^(Test|Benchmark|Example|Fuzz)"))

; Scopes
[
  (block) (func_literal) (function_type) (method_elem) (if_statement) (for_statement) (expression_switch_statement)
  (type_switch_statement) (expression_case) (type_case) (default_case) (communication_case)
] @scope
(parameter_list [(parameter_declaration name: (_) @local) (variadic_parameter_declaration name: (_) @local)]) @after
(type_parameter_declaration name: (_) @hoisted)
(method_declaration receiver: (parameter_list (parameter_declaration type: [
  (generic_type type_arguments: (_ (type_elem (type_identifier) @hoisted)))
  (pointer_type (generic_type type_arguments: (_ (type_elem (type_identifier) @hoisted))))
])))
(short_var_declaration left: (expression_list (identifier) @local)) @after
(range_clause left: (expression_list (identifier) @local) ":=") @after
(receive_statement left: (expression_list (identifier) @local) ":=") @after
(type_switch_statement alias: (expression_list (identifier) @local) value: (_) @after)
(var_spec name: (identifier) @local) @after
(const_spec name: (identifier) @local) @after
