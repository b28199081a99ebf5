"""What to measure: study files, their validation, and the plan made from them."""
