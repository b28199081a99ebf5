"""One HTML file for a colleague or a reviewer, and its figures as files."""
