"""From texts to disk: templates, safe writing and dependency lists."""
