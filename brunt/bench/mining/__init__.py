"""Makes cases from a history: a fix shows the faulty lines, and blame shows who wrote them."""
