"""An exhibit's table as LaTeX, for the booktabs package."""

from .exhibit import Exhibit

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
)


def escaped(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES).replace("--", "-{}-{}").replace("''", "'{}'{}")


def to_latex(exhibit: Exhibit, simulated: bool) -> str:
    caption = f"{exhibit.title.rstrip('.')}." + " Simulated study: no real searchers." * simulated
    headings = exhibit.headings
    alignment = "".join("r" if exhibit.table.schema[name].is_numeric() else "l" for name in headings)
    rows = [[each.label for each in headings.values()], *([cell.text for cell in row] for row in exhibit.cells())]
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in rows)
    if exhibit.table.height > len(body):
        caption += f" The first {len(body)} of {exhibit.table.height:,} rows."
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escaped(caption)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
