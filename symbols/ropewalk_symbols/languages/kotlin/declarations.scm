(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @object
(type_alias type: (_) @name) @type
(function_declaration name: (_) @name) @function
(secondary_constructor "constructor" @name) @constructor
(property_declaration (variable_declaration (identifier) @name)) @variable
[(lambda_literal) (anonymous_initializer) (anonymous_function) (getter) (setter)] @local
