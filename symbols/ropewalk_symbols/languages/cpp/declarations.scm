(class_specifier name: (_) @name body: (_)) @class
(field_declaration declarator: (_) @declarator @variable)
(namespace_definition name: (_) @name) @namespace
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
(lambda_expression) @local
