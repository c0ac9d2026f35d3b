; Syntax that an older interpreter's compiler rejects.
(function_definition type_parameters: (_) @parameters)
(class_definition type_parameters: (_) @parameters)
(type_alias_statement) @alias
(string) @string
(except_clause "," @exceptions)
