; Captures the includes, declarations and tests of a C or C++ file.
(preproc_include path: [(string_literal) @require (system_lib_string) @searched (identifier) @computed]) @import

(function_definition declarator: (function_declarator declarator: (_) @declared)) @function
(function_definition declarator: (_ (function_declarator declarator: (_) @declared))) @function
(declaration declarator: (function_declarator declarator: (_) @declared)) @function
(declaration declarator: (pointer_declarator (function_declarator declarator: (_) @declared))) @function
(field_declaration declarator: (function_declarator declarator: (_) @declared)) @method
[(struct_specifier name: (_) @declared body: (_)) (class_specifier name: (_) @declared body: (_))] @class
(enum_specifier name: (_) @declared body: (_)) @enum
(type_definition declarator: (type_identifier) @declared) @type
[(preproc_def name: (_) @declared value: (_)) (preproc_function_def name: (_) @declared)] @macro
(compound_statement) @body @scope

(function_declarator declarator: (identifier) @test (#match? @test "^TEST(_F|_P|_CASE)?$"))
