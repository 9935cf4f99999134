; Captures the names, imports, declarations and scopes of a Python file.
(identifier) @name
(keyword_argument name: (identifier) @ignore)
(type (string (string_content) @words))

; Imports
[(import_statement) (import_from_statement) (future_import_statement)] @import
(import_statement name: (dotted_name) @static)
(import_statement name: (aliased_import name: (_) @static alias: (_) @alias))
(import_from_statement module_name: (_) @named name: (dotted_name) @item)
(import_from_statement module_name: (_) @named name: (aliased_import name: (_) @item alias: (_) @alias))
(import_from_statement module_name: (_) @star (wildcard_import))
(if_statement
  condition: [(identifier) @_flag (attribute attribute: (identifier) @_flag)]
  consequence: (_) @type_only
  (#eq? @_flag "TYPE_CHECKING"))
(try_statement body: (_) @may_fail)

; Modules that are loaded by name
(call
  function: [(identifier) @_loader (attribute attribute: (identifier) @_loader)]
  arguments: (argument_list . [
    (string (string_start) . (string_content) @dynamic . (string_end))
    (string (interpolation)) @computed
    (identifier) @computed
    (attribute) @computed
    (binary_operator) @computed
    (call) @computed
    (subscript) @computed
  ])
  (#any-of? @_loader "import_module" "__import__"))
(assignment
  left: (identifier) @_plugins
  right: [(string (string_content) @dynamic) (list (string (string_content) @dynamic)) (tuple (string (string_content) @dynamic))]
  (#eq? @_plugins "pytest_plugins"))
((string_content) @quoted (#match? @quoted "^[a-z_][a-z0-9_]*([.][A-Za-z_][A-Za-z0-9_]*)+(:[A-Za-z_]+)?$"))

; Declarations
(function_definition name: (_) @declared body: (_) @body) @function @scope
(class_definition name: (_) @declared) @class
(decorated_definition definition: (function_definition name: (_) @declared)) @function
(decorated_definition definition: (class_definition name: (_) @declared)) @class
(expression_statement (assignment left: (identifier) @declared)) @variable
(type_alias_statement left: (type [(identifier) @declared (generic_type (identifier) @declared)])) @type
(assignment right: (_) @body)
(module . (expression_statement (string)) @comment)
(function_definition body: (block . (expression_statement (string)) @comment))
(class_definition body: (block . (expression_statement (string)) @comment))

; Members that subclasses must implement, and arguments that callers must pass
(decorated_definition
  (decorator [(identifier) @_decorator (attribute attribute: (identifier) @_decorator)])
  definition: (function_definition name: (_) @required)
  (#any-of? @_decorator "abstractmethod" "abstractproperty"))
(class_definition !superclasses body: (block (function_definition
  name: (identifier) @constructor
  parameters: (parameters . (identifier) . [(identifier) (typed_parameter . (identifier))])))
  (#eq? @constructor "__init__"))
((decorator) @record (#match? @record "^@([a-z]+[.])*(dataclass|define|frozen)([(]|$)"))
(class_definition superclasses: (argument_list [(identifier) (attribute)] @record)
  (#any-of? @record "NamedTuple" "typing.NamedTuple" "BaseModel" "pydantic.BaseModel" "SQLModel"))
(assignment left: (identifier) @field type: (_) @_type (#not-match? @_type "ClassVar|KW_ONLY"))

; Code that creates module-level names at run time
(module (function_definition name: (identifier) @generates_names (#eq? @generates_names "__getattr__")))
(call function: (identifier) @generates_names (#any-of? @generates_names "globals" "exec"))
(call function: (identifier) @reads_names_dynamically (#any-of? @reads_names_dynamically "vars" "locals"))
(attribute attribute: (identifier) @generates_names (#eq? @generates_names "meta_path"))
(assignment left: (identifier) @generates_names (#eq? @generates_names "__path__"))
(subscript value: (attribute) @generates_names (#eq? @generates_names "sys.modules"))

(function_definition name: (identifier) @test (#match? @test "^test"))
(class_definition name: (identifier) @test (#match? @test "^Test|Tests?$|TestCase$"))

; Scopes. A parameter shadows a name only in the body, and not in default values or annotations.
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope
(parameters [
  (identifier) @local
  (typed_parameter . (identifier) @local)
  (default_parameter name: (identifier) @local)
  (typed_default_parameter name: (identifier) @local)
]) @after
(lambda_parameters [(identifier) @local (default_parameter name: (identifier) @local)]) @after
(list_splat_pattern (identifier) @hoisted)
(dictionary_splat_pattern (identifier) @hoisted)
(pattern_list (identifier) @hoisted)
(tuple_pattern (identifier) @hoisted)
(list_pattern (identifier) @hoisted)
(assignment right: (assignment left: (identifier) @hoisted))
(for_statement left: (identifier) @hoisted)
(for_in_clause left: (identifier) @hoisted)
(for_in_clause right: (_) @outside)
(as_pattern_target (identifier) @hoisted)
(named_expression name: (identifier) @hoisted)
(global_statement (identifier) @global)
