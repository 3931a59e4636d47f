"""Several labels a case: each as a yes-or-no question, and the metrics over all of them."""
