"""ATen's generated headers and sources. `families.py` lists the modules that write them."""
