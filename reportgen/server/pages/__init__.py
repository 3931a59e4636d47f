"""The server's pages. They are rendered here from verified files: attached HTML is someone else's."""
