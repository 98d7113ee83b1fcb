"""What one asks of a model: statistics, audits, explanations, diffs, shares, and the warnings of its reports."""
