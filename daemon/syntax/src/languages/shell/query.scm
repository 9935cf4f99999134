; Captures the sourced files, functions and tests of a shell script.
(command name: (command_name) @_loader . argument: (_) @require (#any-of? @_loader "source" "." "load"))
(function_definition name: (_) @declared body: (_) @body) @function
((command_name) @test (#eq? @test "@test"))
