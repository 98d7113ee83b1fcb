"""The searches for rules (published, boosted and query), and the parts that they share."""
