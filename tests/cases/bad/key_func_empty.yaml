# expect: line 2: func
- func:
  variants: method
