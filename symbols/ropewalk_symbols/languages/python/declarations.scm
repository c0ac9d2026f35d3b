(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @class
(type_alias_statement
  left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: (identifier) @name) @variable
(assignment
  left: [(pattern_list (identifier) @name) (tuple_pattern (identifier) @name)]) @variable
