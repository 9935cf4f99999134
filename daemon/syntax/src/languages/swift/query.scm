; Captures the type names, imports, declarations and tests of a Swift file.
(type_identifier) @name
; Only capitalised names are captured, because a lower-case name is usually a member of `self`.
((simple_identifier) @name (#match? @name "^_?[A-Z]"))

(import_declaration (identifier . (simple_identifier) @star)) @import

(class_declaration declaration_kind: "extension" name: (_) @receiver) @extension @scope
(class_declaration declaration_kind: "enum" name: (_) @declared) @enum @scope
(class_declaration declaration_kind: ["class" "struct" "actor"] name: (_) @declared) @class @scope
(protocol_declaration name: (_) @declared) @interface @scope
(typealias_declaration name: (type_identifier) @declared) @type
(associatedtype_declaration name: (type_identifier) @declared) @type
(function_declaration name: (simple_identifier) @declared) @function @scope
(property_declaration name: (pattern (simple_identifier) @declared)) @variable
[(function_body) (computed_property)] @body
(property_declaration value: (_) @body)
(type_parameter . (type_identifier) @hoisted)

(inheritance_specifier (user_type) @test (#eq? @test "XCTestCase"))
(attribute (user_type) @test (#eq? @test "Test"))
