"""From SQL text to a small tree that holds only listed operations."""

import logging
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from riskpilot.data.errors import counted, quoted
from riskpilot.data.expressions.operations import OPERATIONS

LONGEST_EXPRESSION = 10_000
DEEPEST_BRACKETS = 20
DEEPEST_TREE = 200

# SQLGlot logs a warning for statements that it does not know; the refusal below says it better.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_PLAIN_SPACES = str.maketrans("\u00a0\u202f", "  ")
_OPERANDS = {
    "between": ("this", "low", "high"),
    "substring": ("this", "start", "length"),
    "replace": ("this", "expression", "replacement"),
    "round": ("this", "decimals"),
    **dict.fromkeys(("in", "coalesce", "least", "greatest"), ("this", "expressions")),
    **dict.fromkeys(
        (
            "neg",
            "not",
            "abs",
            "sign",
            "sqrt",
            "ln",
            "exp",
            "floor",
            "ceil",
            "lower",
            "upper",
            "trim",
            "length",
        ),
        ("this",),
    ),
    **dict.fromkeys(("year", "month", "day"), ("this",)),
}
_OPTIONAL = {"length", "decimals"}
_HARMLESS_FLAGS = {"safe", "typed", "ignore_nulls", "negate"}
_CASTS = {
    **dict.fromkeys(("DOUBLE", "FLOAT"), "to_number"),
    **dict.fromkeys(("TEXT", "VARCHAR"), "to_text"),
    "DATE": "to_date",
}


class NotAllowed(Exception):
    """The text is no expression, or does something that is not on the list."""


@dataclass(frozen=True)
class Node:
    operation: str
    """A key of OPERATIONS, or `column`, `number`, `text`, `boolean` or `null`."""
    operands: tuple["Node", ...] = ()
    word: str = ""
    """A column's name or a literal."""

    def walk(self) -> Iterator["Node"]:
        """Itself and all below it, in the order in which they are written."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.operands)


def parse(text: str) -> Node:
    if len(text) > LONGEST_EXPRESSION:
        raise NotAllowed(
            f"it is longer than {counted(LONGEST_EXPRESSION, 'character')}. Split it into several"
        )
    try:
        _check_brackets(text)
        statements = sqlglot.parse(text)
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        raise NotAllowed(
            f"it is not valid SQL{f' near {quoted(near)}' if near else ''}. "
            "A column name with spaces, or one that is a SQL word, goes in double quotes"
        ) from None
    except RecursionError:
        raise NotAllowed("it is nested too deeply. Split it into several") from None
    except (SqlglotError, ValueError, TypeError, LookupError, AttributeError, AssertionError):
        # SQLGlot's function builders fail in these ways on wrong arguments.
        raise NotAllowed("it is not valid SQL. Check its quotes and each function's arguments") from None
    if len(statements) != 1 or statements[0] is None:
        raise NotAllowed("it must be exactly one expression")
    return _convert(statements[0], 0)


def _check_brackets(text: str) -> None:
    depth = 0
    for token in sqlglot.tokenize(text):
        if token.comments:
            raise NotAllowed("-- and /* start a comment, which would hide the rest. Write a - (-b)")
        if token.token_type.name in ("L_BRACKET", "L_BRACE", "SELECT"):
            raise NotAllowed(f"{quoted(token.text)} is not allowed; expressions work on one row at a time")
        depth += {"L_PAREN": 1, "R_PAREN": -1}.get(token.token_type.name, 0)
        if depth > DEEPEST_BRACKETS:
            raise NotAllowed(f"its brackets nest deeper than {DEEPEST_BRACKETS}. Split it into several")


def _convert(node: exp.Expr, depth: int) -> Node:
    if depth > DEEPEST_TREE:
        raise NotAllowed(f"it chains more than {DEEPEST_TREE} operations. Split it into several")
    match node:
        case exp.Paren():
            return _convert(node.this, depth + 1)
        case exp.Column() if not node.table and isinstance(node.this, exp.Identifier):
            return Node("column", word=node.name)
        case exp.Literal() if node.is_string:  # As cells are read, or a pasted text would match none.
            return Node("text", word=unicodedata.normalize("NFC", node.name).translate(_PLAIN_SPACES))
        case exp.Literal():
            return Node("number", word=node.name)
        case exp.Neg() if isinstance(node.this, exp.Literal) and node.this.is_number:
            return Node("number", word=f"-{node.this.name}")
        case exp.Boolean():
            return Node("boolean", word=str(int(node.this)))
        case exp.Null():
            return Node("null")
    operation, operands = _operation(node)
    converted = Node(operation, tuple(_convert(operand, depth + 1) for operand in operands))
    return Node("not", (converted,)) if node.args.get("negate") else converted


def _operation(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    match node:
        case exp.If():
            return "case", [node.this, node.args["true"], node.args.get("false") or exp.Null()]
        case exp.Case():
            parts = []
            for branch in node.args["ifs"]:
                test = exp.EQ(this=node.this.copy(), expression=branch.this) if node.this else branch.this
                parts += [test, branch.args["true"]]
            return "case", [*parts, node.args.get("default") or exp.Null()]
        case exp.Cast() if node.to.sql() in _CASTS and not node.args.get("format"):
            return _CASTS[node.to.sql()], [node.this]
        case exp.Anonymous() if node.name.upper() == "MAKE_DATE" and len(node.expressions) == 3:
            return "make_date", node.expressions
        case exp.Log() if not node.expression:
            raise NotAllowed("LOG has a different base in each database. Write LN or LOG10")
        case exp.Alias():
            raise NotAllowed(
                f"{quoted(node.alias)} stands alone. A column name with spaces goes in double quotes"
            )
        case exp.Column():
            raise NotAllowed(
                f"{quoted(node.sql())} has a dot. A look-up's column is called <look-up>_<column>"
            )
    names = _OPERANDS.get(node.key, ("this", "expression"))
    given = {name for name, value in node.args.items() if value} - _HARMLESS_FLAGS
    required = set(names) - _OPTIONAL - (set() if node.key == "in" else {"expressions"})
    if node.key not in OPERATIONS or not required <= given <= set(names):
        raise NotAllowed(f"{quoted(node.sql())} is not on the list of row-wise functions in the manual")
    operands = [node.args[name] for name in names if name in given]
    return node.key, [
        part for operand in operands for part in (operand if isinstance(operand, list) else [operand])
    ]
