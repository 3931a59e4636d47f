"""A report's figures and conclusions as sentences, in any language."""
