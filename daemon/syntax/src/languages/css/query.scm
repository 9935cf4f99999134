; Captures the imports, mixins and functions of a CSS, SCSS or Less file.
(use_statement . (string_value) @require)
(forward_statement . (string_value) @require)
(import_statement (string_value) @require)
(import_statement (call_expression (arguments . [(string_value) (plain_value)] @require)))
(ERROR ["@use" "@forward" "@import"] . (string_value) @require)

(mixin_statement name: (_) @declared (block) @body) @macro
(function_statement name: (_) @declared (block) @body) @function
