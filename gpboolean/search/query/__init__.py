"""A memetic search for one rule that stands alone as a query."""
