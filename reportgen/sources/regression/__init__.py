"""Reading a predicted number, its label and its prediction interval."""
