"""Rules as queries and graphs: one module a target, each a row of the table in `targets`."""
