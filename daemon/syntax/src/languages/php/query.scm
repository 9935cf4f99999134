; Captures the names, imports, declarations and tests of a PHP file.
; A name with a leading backslash is captured whole, because it starts at the root namespace.
(name) @name
((qualified_name) @name (#match? @name "^[\\\\]"))
(variable_name) @ignore
[
  (member_access_expression name: (name) @ignore)
  (member_call_expression name: (name) @ignore)
  (nullsafe_member_access_expression name: (name) @ignore)
  (nullsafe_member_call_expression name: (name) @ignore)
  (scoped_call_expression name: (name) @ignore)
  (argument name: (name) @ignore)
  (class_constant_access_expression (_) (name) @ignore)
]
(namespace_definition name: (_) @package @ignore !body)
(namespace_definition name: (_) @declared body: (_)) @namespace

(namespace_use_declaration) @import
(namespace_use_declaration (namespace_use_clause . [(name) (qualified_name)] @named !alias))
(namespace_use_declaration (namespace_use_clause . [(name) (qualified_name)] @named alias: (_) @alias))
(namespace_use_declaration (namespace_name) @named body: (_ (namespace_use_clause . (_) @item !alias)))
(namespace_use_declaration (namespace_name) @named body: (_ (namespace_use_clause . (_) @item alias: (_) @alias)))
(require_expression [(string) (encapsed_string)] @require)
(require_once_expression [(string) (encapsed_string)] @require)
(include_expression [(string) (encapsed_string)] @require)
(include_once_expression [(string) (encapsed_string)] @require)
(require_expression (binary_expression right: [(string) (encapsed_string)] @require))
(require_once_expression (binary_expression right: [(string) (encapsed_string)] @require))
(include_expression (binary_expression right: [(string) (encapsed_string)] @require))
(include_once_expression (binary_expression right: [(string) (encapsed_string)] @require))
(object_creation_expression . (variable_name) @computed)

[(class_declaration name: (_) @declared) (trait_declaration name: (_) @declared)] @class
(interface_declaration name: (_) @declared) @interface
(enum_declaration name: (_) @declared) @enum
(function_definition name: (_) @declared body: (_) @body) @function
(method_declaration name: (_) @declared) @method
(method_declaration body: (_) @body)
(const_declaration (const_element . (name) @declared)) @variable
(enum_case name: (_) @declared) @method
(simple_parameter default_value: (_)) @optional

(method_declaration name: (name) @test (#match? @test "^test"))
