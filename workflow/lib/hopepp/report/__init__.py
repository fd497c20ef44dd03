"""Tables, text summaries and figures, built from measurements."""
