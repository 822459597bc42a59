"""Draws the demo's output for the README: homeport demo | python3 docs/draw_demo.py > docs/demo.svg"""

import sys
from html import escape

LINE_HEIGHT = 18
MARGIN = 20
WIDTH = 900


def style(line: str) -> str:
    if line.startswith("  →"):
        return 'fill="#7d8590"'
    return 'fill="#c9d1d9"' if line.startswith(" ") else 'fill="#79c0ff" font-weight="bold"'


def main() -> None:
    # The last paragraph holds this machine's paths.
    lines = sys.stdin.read().rsplit("\n\n", 1)[0].splitlines()
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}">')
    print(f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#0d1117"/>')
    print('<g font-family="ui-monospace, Menlo, Consolas, \'DejaVu Sans Mono\', monospace" font-size="13">')
    for number, line in enumerate(lines, start=1):
        text = escape(line, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
        if text:
            print(f'<text x="{MARGIN}" y="{MARGIN + number * LINE_HEIGHT - 5}" {style(line)}>{text}</text>')
    print("</g></svg>")


if __name__ == "__main__":
    main()
