"""What every package needs: errors, checks, safe files, progress, deadlines and parallel work."""
