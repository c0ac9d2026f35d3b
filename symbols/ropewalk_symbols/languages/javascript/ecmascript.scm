; What JavaScript and TypeScript have in common.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class

(method_definition "get" name: (_) @name) @getter
(method_definition "set" name: (_) @name) @setter
(method_definition name: (_) @name) @method

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator name: (identifier) @name) @variable

(pair key: (_) @name value: [(arrow_function) (function_expression)]) @method
(expression_statement
  (assignment_expression
    left: (member_expression object: [(identifier) (member_expression)] @owner property: (_) @name)
    right: [(arrow_function) (function_expression) (generator_function) (class)])) @function

; Tests and suites. To name the inner nodes would make every call a place to seek declarations.
(expression_statement (_ arguments: (_ . [(string) (template_string)] @name))) @call
(expression_statement
  (_ arguments: (_ . [(identifier) (member_expression) (binary_expression)] @name
    [(arrow_function) (function_expression)]))) @call

[(arrow_function) (function_expression) (generator_function) (class_static_block)] @local
(for_statement) @local
