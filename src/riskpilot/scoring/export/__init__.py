"""A model in other systems' languages. Each format is written from the same graph of small steps."""
