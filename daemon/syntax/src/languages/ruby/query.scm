; Captures the constants, requires and declarations of a Ruby file.
(constant) @name

(call !receiver
  method: (identifier) @_loader
  arguments: (argument_list . (string . (string_content) @require .))
  (#eq? @_loader "require_relative")) @import
(call !receiver
  method: (identifier) @_loader
  arguments: (argument_list (string . (string_content) @searched .) .)
  (#any-of? @_loader "require" "load" "autoload")) @import
(call method: (identifier) @computed (#any-of? @computed "const_get" "constantize" "safe_constantize"))

(module name: (_) @declared) @module
(class name: (_) @declared) @class
(assignment left: (constant) @declared right: (_) @body) @variable
[(method name: (_) @declared) (singleton_method name: (_) @declared)] @method
[(method body: (_) @body) (singleton_method body: (_) @body)]
(optional_parameter) @optional
