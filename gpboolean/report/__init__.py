"""What people look at: the terminal reports and the HTML page."""
