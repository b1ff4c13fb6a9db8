"""A student runs a cell twice, or goes back up the page. It must find what it found before."""

import ast
import symtable

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager

from ucqlab.course import manifest


class Scoped(ast.NodeTransformer):
    """Of the comprehensions, only a generator's variables have a symbol table of their own."""

    def generic_visit(self, node):
        node = super().generic_visit(node)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value], ast.Load()), node.generators)
        is_inlined = isinstance(node, ast.ListComp | ast.SetComp)
        return ast.GeneratorExp(node.elt, node.generators) if is_inlined else node


def names_of(source):
    """The names that a cell takes from other cells, and those that it sets."""
    taken, made = set(), set()

    def used(table):
        own = {each.get_name() for each in table.get_symbols() if each.is_global()}
        return own.union(*map(used, table.get_children()))

    def visit(statements):
        for statement in statements:
            table = symtable.symtable(ast.unparse(statement), "cell", "exec")
            symbols = table.get_symbols()
            sets = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
            reads = {each.get_name() for each in symbols if each.is_referenced()}
            reads = reads.union(*map(used, table.get_children()))
            if isinstance(statement, ast.AugAssign):
                reads |= sets
            elif hasattr(statement, "body"):  # a loop reads its own variables
                reads -= sets
            taken.update(reads - made)
            made.update(sets)

    visit(Scoped().visit(ast.parse(TransformerManager().transform_cell(source))).body)
    return taken, made


@pytest.mark.parametrize("name", manifest.notebooks())
def test_no_cell_reads_a_name_that_it_or_a_later_cell_sets(name):
    cells = nbformat.read(manifest.notebooks()[name].path, as_version=4).cells
    names = {i: names_of(cell.source) for i, cell in enumerate(cells) if cell.cell_type == "code"}
    changed = {
        f"{each}: read in {first}, set in {later}"
        for first, (taken, _) in names.items()
        for later, (_, made) in names.items()
        for each in taken & made
        if later >= first
    }
    assert sorted(changed) == []


def test_the_search_finds_a_name_that_changes():
    assert names_of("x = 2 * x\ny = 1\ndef f(a):\n    return a + y + z") == ({"x", "z"}, {*"xyf"})
