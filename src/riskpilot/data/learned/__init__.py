"""Each method's keys in the spec: `block.py` has `BlockSpec`, and so on."""
