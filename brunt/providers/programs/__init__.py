"""Providers that run a program: the coding CLIs, any command, and llama.cpp."""
