; Captures the names, imports, declarations and scopes of a Kotlin file.
(identifier) @name
(package_header (qualified_identifier) @package @ignore)
(value_argument . (identifier) @ignore . "=")

(import) @import
(import (qualified_identifier) @star "*")
(import (qualified_identifier) @named "as" (identifier) @alias)
((import (qualified_identifier) @named) @_all (#not-match? @_all "[*]| as "))

(class_declaration "interface" name: (_) @declared) @interface @scope
[(class_declaration name: (_) @declared) (object_declaration name: (_) @declared)] @class @scope
(function_declaration name: (_) @declared) @function @scope
(property_declaration (variable_declaration (identifier) @declared)) @variable
(type_alias type: (_) @declared) @type
(enum_entry (identifier) @declared) @variable
(function_body) @body
(property_declaration "=" . (_) @body)

((annotation (user_type) @test) (#match? @test "Test$"))
(annotation (user_type) @injected (#any-of? @injected "Component" "Service" "Repository" "RestController" "Module" "Inject"))

[(block) (lambda_literal) (for_statement) (secondary_constructor)] @scope
(type_parameter (identifier) @hoisted)
(parameter . (identifier) @hoisted)
(class_parameter (identifier) @hoisted . ":")
(variable_declaration (identifier) @local)
