project = "ucqlab"
author = "The ucqlab developers"
copyright = f"2027, {author}"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx-mathjax-offline"]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
nb_execution_mode = "off"  # papermill has run them

default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_attr_annotations = False

html_theme = "furo"
html_title = "ucqlab"
html_extra_path = ["extra"]
html_copy_source = False
exclude_patterns = ["extra"]


def keep_equations_plain(_app, _what, _name, _member, _options, lines):
    """In a docstring |x| is a magnitude, which reStructuredText would take for markup."""
    lines[:] = [line.replace("|", r"\|") for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", keep_equations_plain)
