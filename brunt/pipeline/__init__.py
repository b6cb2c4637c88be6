"""One scan from start to Report. It never prints, exits or reads the environment."""
