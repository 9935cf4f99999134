; Captures the names, imports, declarations and scopes of a Java file.
[(identifier) (type_identifier)] @name
(package_declaration [(identifier) (scoped_identifier)] @package @ignore)
(switch_label (identifier) @ignore)
(element_value_pair key: (_) @ignore)
(method_reference "::" (identifier) @ignore)

; Imports
(import_declaration) @import
(import_declaration [(identifier) (scoped_identifier)] @named . ";")
(import_declaration [(identifier) (scoped_identifier)] @star (asterisk))

; Classes that are loaded by name or found by a framework
((string_fragment) @quoted (#match? @quoted "^[a-z][a-z0-9_]*([.][a-z0-9_]+)+[.][A-Z][A-Za-z0-9_]*$"))
(method_invocation
  name: (identifier) @computed
  arguments: (argument_list . [(identifier) (binary_expression) (method_invocation)])
  (#eq? @computed "loadClass"))
(method_invocation
  object: (_) @_class
  name: (identifier) @computed
  arguments: (argument_list . [(identifier) (binary_expression) (method_invocation)])
  (#eq? @computed "forName")
  (#any-of? @_class "Class" "java.lang.Class" "ClassUtils"))
(modifiers [(marker_annotation name: (_) @injected) (annotation name: (_) @injected)]
  (#any-of? @injected
    "Component" "Service" "Repository" "Controller" "RestController" "ControllerAdvice" "RestControllerAdvice"
    "Configuration" "AutoConfiguration" "Bean" "Aspect" "Named" "Singleton" "Inject" "Provides" "ApplicationScoped"
    "RequestScoped" "Stateless" "Entity" "AutoService" "WebServlet" "Path" "Provider"))

; Declarations
[
  (class_declaration name: (_) @declared)
  (record_declaration name: (_) @declared)
] @class @scope
[
  (interface_declaration name: (_) @declared)
  (annotation_type_declaration name: (_) @declared)
] @interface @scope
(enum_declaration name: (_) @declared) @enum @scope
[
  (method_declaration name: (_) @declared)
  (constructor_declaration name: (_) @declared)
  (annotation_type_element_declaration name: (_) @declared)
] @method @scope
[
  (field_declaration declarator: (variable_declarator name: (_) @declared))
  (constant_declaration declarator: (variable_declarator name: (_) @declared))
  (enum_constant name: (_) @declared)
] @variable
(method_declaration !body name: (_) @required)
[
  (class_declaration name: (_) @unlisted_members [(superclass) (super_interfaces)])
  (record_declaration name: (_) @unlisted_members (super_interfaces))
  (enum_declaration name: (_) @unlisted_members (super_interfaces))
  (interface_declaration name: (_) @unlisted_members (extends_interfaces))
]
; These Lombok annotations generate members.
(modifiers [(marker_annotation name: (_) @unlisted_members) (annotation name: (_) @unlisted_members)]
  (#match? @unlisted_members "(^|[.])((Super)?Builder|Data|Value|Getter|Setter|[A-Za-z]+ArgsConstructor|FieldNameConstants)$"))
(class_declaration body: (class_body (constructor_declaration name: (_) @constructor)))
[(block) (constructor_body)] @body @scope
(static_initializer) @body
(variable_declarator value: (_) @body)

(modifiers [(marker_annotation name: (_) @test) (annotation name: (_) @test)]
  (#match? @test "(^|[.])(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory)$"))
(superclass (type_identifier) @test (#eq? @test "TestCase"))

; Scopes
(object_creation_expression (class_body) @scope)
[(lambda_expression) (for_statement) (enhanced_for_statement) (catch_clause)] @scope
(type_parameter (type_identifier) @hoisted)
(formal_parameter name: (_) @local)
(local_variable_declaration declarator: (variable_declarator name: (_) @local))
