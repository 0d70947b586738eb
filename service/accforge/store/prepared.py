"""The statements that every job runs.

SQLAlchemy takes several times as long over a short statement as SQLite does. So on SQLite these are compiled once and
then handed straight to the driver. On PostgreSQL they are executed as usual.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Dialect, Insert, Select, Update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

Parameters = Mapping[str, Any]
type Statement = Select[*tuple[Any, ...]] | Insert | Update


class PreparedStatement:
    """An `IN` of the statement must have constant values."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        # The names of the parameters decide which columns are written.
        self._compiled: dict[tuple[str, ...], _CompiledStatement] = {}

    def fetch_all(self, connection: Connection, parameters: Parameters) -> Sequence[Sequence[Any]]:
        if connection.dialect.name != "sqlite":
            return connection.execute(self._statement, parameters).all()
        compiled = self._get_compiled(connection, parameters)
        return [
            compiled.decode_row(row)
            for row in run_on_sqlite(connection, compiled.sql, [compiled.bind_parameters(parameters)])
        ]

    def fetch_scalar(self, connection: Connection, parameters: Parameters) -> Any:
        """The first column of the first row; None if there is no row."""
        rows = self.fetch_all(connection, parameters)
        return rows[0][0] if rows else None

    def execute_many(self, connection: Connection, *parameter_sets: Parameters) -> None:
        """Once for each set of parameters. All have the same names."""
        if not parameter_sets:
            return
        if connection.dialect.name != "sqlite":
            connection.execute(self._statement, parameter_sets)
        else:
            compiled = self._get_compiled(connection, parameter_sets[0])
            run_on_sqlite(
                connection, compiled.sql, [compiled.bind_parameters(parameters) for parameters in parameter_sets]
            )

    def _get_compiled(self, connection: Connection, parameters: Parameters) -> _CompiledStatement:
        names = tuple(parameters)
        if names not in self._compiled:
            self._compiled[names] = _CompiledStatement(self._statement, names, connection.dialect)
        return self._compiled[names]


def run_on_sqlite(connection: Connection, sql: str, parameter_sets: Iterable[Sequence[Any]] = ((),)) -> list[Any]:
    """The rows of all runs. Raises what SQLAlchemy would."""
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    try:
        return [row for values in parameter_sets for row in driver.execute(sql, values)]
    except sqlite3.Error as error:
        raise DBAPIError.instance(sql, None, error, sqlite3.Error, dialect=connection.dialect) from error


class _CompiledStatement:
    def __init__(self, statement: Statement, names: Sequence[str], dialect: Dialect) -> None:
        compiler = statement.compile(dialect=dialect, column_keys=list(names))
        assert isinstance(compiler, SQLCompiler)
        expanded = compiler.construct_expanded_state(dict.fromkeys(names))
        self.sql = expanded.statement
        self._constants = {name: value for name, value in expanded.parameters.items() if name not in names}
        encoders = {
            name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in compiler.binds.items()
        }
        self._positional_encoders = [(name, encoders.get(name)) for name in expanded.positiontup or ()]
        self._decoders: list[Callable[[Any], Any] | None] = [
            column.type.dialect_impl(dialect).result_processor(dialect, None) for column in statement.exported_columns
        ]

    def bind_parameters(self, parameters: Parameters) -> list[Any]:
        values = {**self._constants, **parameters}
        return [encode(values[name]) if encode else values[name] for name, encode in self._positional_encoders]

    def decode_row(self, row: Sequence[Any]) -> list[Any]:
        return [decode(value) if decode else value for decode, value in zip(self._decoders, row, strict=True)]
