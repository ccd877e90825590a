"""The option --as-model: what the same tokens would cost on another model."""

from transcript_tools.errors import NotFound
from transcript_tools.reports import runner
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.result import Request, Result
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values, query

_PRICED = r"""
SELECT model FROM prices
WHERE input IS NOT NULL AND (
    model IN (canonical_model($name::VARCHAR), canonical_model('claude-' || trim($name)))
    OR regexp_extract(model, '^claude-([a-z]+)-\d', 1) = nullif(canonical_model($name::VARCHAR), '')
)
ORDER BY model = canonical_model($name::VARCHAR) DESC, regexp_extract_all(model, '\d+')::DOUBLE[] DESC, model LIMIT 1
"""


def priced_model(connection: Connection, name: str) -> str | None:
    """The model of that name in the price table. A family, such as `haiku`, stands for its newest model."""
    found = query(connection, _PRICED, {"name": name}).rows
    return found[0][0] if found else None


def tabulate(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The result of a report whose SQL takes `$as_model`."""
    if (name := request.arguments["as_model"]) is None:
        return runner.tabulate(connection, report, values, request)
    if not (model := priced_model(connection, name)):
        raise NotFound(
            f"No price is known for {name!r}. Name a family such as sonnet, or a model that "
            '`tt sql "SELECT DISTINCT model FROM prices"` lists.'
        )
    arguments = {**request.arguments, "as_model": model}
    result = runner.tabulate(connection, report, values, request._replace(arguments=arguments))
    result.caveats.append(f"Repriced is what the same tokens cost on {model}. Its real usage would differ.")
    return result
