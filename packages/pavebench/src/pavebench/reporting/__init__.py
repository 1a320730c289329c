"""Tables, pictures and pages. Users' text stays text in all of them."""
