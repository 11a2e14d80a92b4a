"""Questions that users ask of a model: which operator a name means, how one runs, what has changed."""
