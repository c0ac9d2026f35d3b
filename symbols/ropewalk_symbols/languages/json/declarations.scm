(pair key: (_) @name) @key
(array [(object) (array)] @element)
