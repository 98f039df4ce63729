"""Alembic's entry point. It runs inside the transaction that `store.upgrade` holds."""

from alembic import context

from sensiflow.store.upgrade import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True
)
context.run_migrations()
