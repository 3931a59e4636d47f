"""Reports on their run and model version. Files only accumulate; tags and links are a view of them."""
