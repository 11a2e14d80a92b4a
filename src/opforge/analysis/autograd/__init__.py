"""From the checked entries of a derivatives file to what autograd does for each operator."""
