; These see the text that `statements.simplified` makes, in which a prelude is one word,
; and only a custom property has a word for its value.
(rule_set (selectors) @name) @rule
(at_rule (at_keyword) @name) @at-rule
(block (declaration (property_name) @name (plain_value)) @variable)
