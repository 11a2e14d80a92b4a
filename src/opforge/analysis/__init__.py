"""From declared entries to the checked model, in small passes. `pipeline.analyse` runs them."""
