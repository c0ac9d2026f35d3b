"""Regular expressions that several languages' lexicons and scanner rules share."""

OR_UNCLOSED = "|(?!))"  # it matches nothing, unless the masking puts something in its place


def multiline(opener: str, rest: str) -> str:
    """A comment or literal whose `rest` may be looked for as far as the end of the text.

    Each such pattern must be made here, so that the scanner can tell when one is left open.
    """
    return f"{opener}(?:{rest}{OR_UNCLOSED}"


BLOCK_COMMENT = multiline(r"/\*", r"[^*]*+\*++(?:[^/*][^*]*+\*++)*+/")
SLASH_COMMENT = rf"//[^\r\n]*|{BLOCK_COMMENT}"
HASH_COMMENT = r"#[^\r\n]*"
SPACED_HASH_COMMENT = rf"(?<!\S){HASH_COMMENT}"

DOUBLE_QUOTED = r'"(?:[^"\\\n]++|\\\r?(?s:.))*+"'
QUOTED = DOUBLE_QUOTED + "|" + DOUBLE_QUOTED.replace('"', "'")
MULTILINE_DOUBLE_QUOTED = multiline('"', r'(?:[^"\\]++|\\(?s:.))*+"')
TRIPLE_QUOTED = multiline('"""', r'(?:[^"\\]++|\\(?s:.)|"(?!""))*+"""')
RAW_TRIPLE_QUOTED = multiline('"""', '(?s:.*?)"{3,}')
CHARACTER = r"'(?:[^'\\\n\x80-\xff]|[\x80-\xff]{1,4}|\\.[^'\n]{0,8})'"
HEREDOC = multiline(r"""<<[<~-]?[ ]?['"\\]?(?P<tag>[A-Z_]\w*)\b""", r"(?s:.*?)\n[ \t]*(?P=tag)\b")

AT_DECORATOR = r"@(?!interface\b)[\w.:$]+"
HASH_DECORATOR = r"#(?=\[)"
ENCODING_COMMENT = r"#.{0,20}coding[:=]"

TRAILING_OPERATOR = r"(?:[,=|&.?:(*/%^]|=>|(?<!\+)\+|(?<!-)-)"
LEADING_OPERATOR = r"[.?:{=,|&]|(?:else|catch|finally|extends|implements|where|with)\b"
