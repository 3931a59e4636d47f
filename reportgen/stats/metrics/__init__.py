"""The metric registry: the kinds of definition, the shipped definitions, and the lookup over them."""
