"""The task for several labels a case: each as a yes-or-no question, and the figures over all of them."""
