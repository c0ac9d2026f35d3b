; `private def name`
(call
  !receiver
  arguments: (argument_list . [(method name: (_) @name) (singleton_method name: (_) @name)] .)) @function
(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(class name: (_) @name) @class
(module name: (_) @name) @module
(assignment left: (constant) @name) @constant
