"""Has autodoc show all that a package exports. Left to itself, it passes over constants and nanobind's functions."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class Package(SphinxDirective):
    """``.. package:: NAME`` is each name in its ``__all__``."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        package = import_module(self.arguments[0])
        lines = [f".. automodule:: {package.__name__}\n   :no-members:"]
        for name in package.__all__:
            value = getattr(package, name)
            if isinstance(value, type):
                sort = "exception" if issubclass(value, Exception) else "class"
                lines.append(f".. auto{sort}:: {name}\n   :inherited-members: BaseException, tuple")
            elif callable(value):
                lines.append(f".. autofunction:: {name}")
            else:
                lines.append(f".. py:data:: {name}")
                if isinstance(value, Mapping):
                    lines.append(f"   A mapping, with the keys {', '.join(f'``{key}``' for key in value)}.")
        return self.parse_text_to_nodes("\n\n".join(lines))


def drop_filler(app: Sphinx, sort: str, name: str, value: object, options: object, lines: list[str]) -> None:
    """Named tuples and nanobind make up a docstring where there is none."""
    lines[:] = [line for line in lines if not line.startswith(("Alias for field number", "(self) ->"))]


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", drop_filler)
    app.add_directive("package", Package)
