"""The package to install for a database's URL. A module's name is seldom that of its package."""

from sqlalchemy import URL

_BY_MODULE = {
    "psycopg": "'psycopg[binary]'",
    "psycopg2": "psycopg2-binary",
    "MySQLdb": "mysqlclient",
    "mysql": "mysql-connector-python",
}
_BY_DIALECT = {
    "awsathena": "pyathena",
    "bigquery": "sqlalchemy-bigquery",
    "clickhouse": "clickhouse-sqlalchemy",
    "clickhousedb": "clickhouse-connect",
    "cockroachdb": "sqlalchemy-cockroachdb",
    "databricks": "databricks-sqlalchemy",
    "duckdb": "duckdb-engine",
    "hive": "pyhive",
    "redshift": "sqlalchemy-redshift",
    "snowflake": "snowflake-sqlalchemy",
    "trino": "trino",
}


def package_for(url: URL, error: Exception) -> str | None:
    """From the error of a driver that cannot be imported, or of a dialect that SQLAlchemy does not have."""
    if isinstance(error, ImportError) and error.name:
        module = error.name.partition(".")[0]
        return _BY_MODULE.get(module, module)
    return _BY_DIALECT.get(url.get_backend_name())
