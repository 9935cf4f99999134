; Finds the imports in JS/TS that does not parse. Inside an ERROR node a statement is just a sequence of tokens, so the
; last pattern matches a keyword followed by a string.

(import_statement source: (string) @static)
(export_statement source: (string) @static)
(import_require_clause source: (string) @require)

(call_expression function: (import) arguments: (arguments . (string) @dynamic))
(call_expression
  function: (identifier) @_callee
  arguments: (arguments . (string) @require)
  (#eq? @_callee "require"))

(ERROR ["from" "import"] . (string) @static)
