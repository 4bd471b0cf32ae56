"""What every HTML page shares. A page is one file that needs no network, and users' text in it stays text."""

import base64
import re
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from rollbench.base.wording import counted


def embedded(content: str | bytes, media_type: str) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(raw).decode()}"


def _with_code(words: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(words))))


def templates_in(folder: Path) -> jinja2.Environment:
    """They may extend page_frame.html, and include style.css."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"embedded": embedded, "with_code": _with_code}
    environment.globals["counted"] = counted
    return environment
