; Captures the names, imports, declarations and tests of a C# file.
(identifier) @name
(file_scoped_namespace_declaration name: (_) @package @ignore)
(namespace_declaration name: (_) @declared) @namespace
(invocation_expression function: (identifier) @ignore)
(initializer_expression (assignment_expression left: (identifier) @ignore))
(argument name: (_) @ignore)

(using_directive) @import
(using_directive name: (_) @alias [(qualified_name) (identifier) (generic_name)] @named)
(using_directive !name [(qualified_name) (identifier)] @star)
(using_directive "global" !name [(qualified_name) (identifier)] @everywhere)

[
  (class_declaration name: (_) @declared)
  (struct_declaration name: (_) @declared)
  (record_declaration name: (_) @declared)
] @class @scope
(interface_declaration name: (_) @declared) @interface @scope
(enum_declaration name: (_) @declared) @enum
(delegate_declaration name: (_) @declared) @type @scope
[(method_declaration name: (_) @declared) (constructor_declaration name: (_) @declared)] @method @scope
[(property_declaration name: (_) @declared) (enum_member_declaration name: (_) @declared)] @method
(field_declaration (variable_declaration (variable_declarator name: (_) @declared))) @method
[(block) (arrow_expression_clause)] @body

(attribute name: (identifier) @test (#any-of? @test "Fact" "Theory" "Test" "TestCase" "TestMethod"))

(type_parameter name: (_) @hoisted)
(parameter name: (_) @ignore)
(variable_declarator name: (_) @ignore)
