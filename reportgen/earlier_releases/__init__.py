"""Reading what earlier releases stored. Each module turns old plain data into the present shape."""
