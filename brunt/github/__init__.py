"""GitHub: pull-request comments, code scanning and Actions. The core imports none of this."""
