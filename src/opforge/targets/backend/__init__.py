"""An out-of-tree backend's class of kernels, and the sources that register them."""
