(table . (dotted_key) @path) @key
(table . (_) @name) @key
(table_array_element . (dotted_key) @path) @key
(table_array_element . (_) @name) @key
(pair . (dotted_key) @path) @key
(pair . (_) @name) @key
(array (inline_table) @element)
