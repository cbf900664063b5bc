"""Names come from users and agents. These keep them text in a spreadsheet, a terminal, Markdown and LaTeX."""

import re

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|__+")
_BEYOND_LATEX = re.compile("[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĀ-ăĆ-ďĚěĞğİıŁ-ńŇňŐ-œŘ-ťŮ-űŹ-žȘ-ț–—‘’“”…]")
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as options of the line break before them.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "×": r"$\times$",
        "→": r"$\rightarrow$",
        "∩": r"$\cap$",
        "κ": r"$\kappa$",
    }
)


def for_spreadsheet(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def from_spreadsheet(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def printable(text: str) -> str:
    """Control characters and lone surrogates, spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(lambda found: "".join("\\" + character for character in found[0]), printable(text))


def for_latex(text: str) -> str:
    """A letter that pdflatex cannot set without further packages is spelled out, as it would stop the run."""
    return _BEYOND_LATEX.sub(lambda found: f"(U+{ord(found[0]):04X})", printable(text).translate(_LATEX))
