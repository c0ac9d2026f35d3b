"""Regular expressions that several languages' lexicons and scanner rules share."""

SLASH_COMMENT = r"//[^\r\n]*|/\*(?s:.*?)\*/"
HASH_COMMENT = r"#[^\r\n]*"
SPACED_HASH_COMMENT = rf"(?<!\S){HASH_COMMENT}"

DOUBLE_QUOTED = r'"(?:[^"\\\n]|\\\r?(?s:.))*+"'
QUOTED = DOUBLE_QUOTED + "|" + DOUBLE_QUOTED.replace('"', "'")
MULTILINE_DOUBLE_QUOTED = r'"(?:[^"\\]|\\(?s:.))*+"'
TRIPLE_QUOTED = r'"""(?:[^"\\]|\\(?s:.)|"(?!""))*+"""'
RAW_TRIPLE_QUOTED = r'"""(?s:.*?)"{3,}'
CHARACTER = r"'(?:[^'\\\n\x80-\xff]|[\x80-\xff]{1,4}|\\.[^'\n]{0,8})'"
HEREDOC = r"""<<[<~-]?[ ]?['"\\]?(?P<tag>[A-Z_]\w*)\b(?s:.*?)\n[ \t]*(?P=tag)\b"""

AT_DECORATOR = r"@(?!interface\b)[\w.:$]+"
HASH_DECORATOR = r"#(?=\[)"
ENCODING_COMMENT = r"#.{0,20}coding[:=]"

TRAILING_OPERATOR = r"(?:[,=|&.?:(*/%^]|=>|(?<!\+)\+|(?<!-)-)"
LEADING_OPERATOR = r"[.?:{=,|&]|(?:else|catch|finally|extends|implements|where|with)\b"
