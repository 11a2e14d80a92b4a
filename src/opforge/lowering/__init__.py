"""From schemas to each calling convention, and the expressions that convert between them."""
